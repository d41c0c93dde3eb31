/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ports that have series, each once: Prometheus takes no two samples with the same labels. */
#ifndef OSMPERFMGR_METRICS_ROSTER_H
#define OSMPERFMGR_METRICS_ROSTER_H

#include "osmperfmgr/metrics.h"

struct pm_roster_entry {
	uint64_t guid; /* of the port, as ibnetdiscover gives it; a switch's ports share one */
	const struct pm_node *node;
	uint32_t known; /* as in struct pm_port_view, which is too dear to build for each counter */
	uint8_t number;
	bool speaks_for_guid; /* the series that have no port label come from this entry */
};

/* Sorted by GUID and port number. All zeros is an empty roster. */
struct pm_roster {
	struct pm_roster_entry *entries;
	uint32_t count;
};

/* Takes absent nodes too, so that their series go on. False if memory is short. */
bool pm_roster_fill(struct pm_roster *roster, const struct pm_db *db, enum pm_metrics_kind kind);
void pm_roster_free(struct pm_roster *roster);

#endif
