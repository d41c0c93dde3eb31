/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ports that have series, each once: Prometheus takes no two samples with the same labels. */
#ifndef PLUGIN_REPORT_PROMETHEUS_PORT_INDEX_H
#define PLUGIN_REPORT_PROMETHEUS_PORT_INDEX_H

#include "osmperfmgr/report/prometheus.h"

struct pm_indexed_port {
	uint64_t guid; /* of the port, as ibnetdiscover gives it; a switch's ports share one */
	const struct pm_node *node;
	pm_set known; /* as in struct pm_port_view, which is too slow to build for each counter */
	uint8_t number;
	bool first_of_guid; /* the series that have no port label come from this entry */
};

/* Sorted by GUID and port number. All zeros is an empty index. */
struct pm_port_index {
	struct pm_indexed_port *entries; /* to be freed */
	uint32_t count;
};

/* Takes absent nodes too, so that their series go on. False if memory is short. */
bool pm_port_index_fill(struct pm_port_index *index, const struct pm_db *db,
			enum pm_metrics_kind kind);

#endif
