/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What was lost together: switches that were cabled to each other and left at once, and hosts. */
#ifndef PLUGIN_CORE_HEALTH_OUTAGE_H
#define PLUGIN_CORE_HEALTH_OUTAGE_H

#include "osmperfmgr/db/db.h"

struct pm_outage {
	uint32_t *nodes; /* indexes; the switch that was asked for is first */
	uint32_t count;
	bool *found; /* per node: it is in this outage, or in one that was gathered before */
};

/* False if memory is short. */
bool pm_outage_open(struct pm_outage *outage, const struct pm_db *db);
void pm_outage_close(struct pm_outage *outage);

/* Of a lost switch. It is empty if the switch has been found before. */
void pm_outage_gather(struct pm_outage *outage, const struct pm_db *db, const struct pm_node *node);

/* What was lost with a switch. The names are cut so that a log line has room for both lists. */
struct pm_loss {
	uint32_t hosts, switches;
	uint32_t unnamed; /* of the hosts: adapters whose names tell no host */
	uint32_t partly;  /* of the hosts: those that have a cable up elsewhere */
	char host_names[200], switch_names[100];
};

struct pm_loss pm_lost_with(const struct pm_db *db, const struct pm_node *node);

#endif
