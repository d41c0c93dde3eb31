/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Brings accounts from before another manager's clear in line with it. */
#ifndef PLUGIN_CORE_DB_OVERRULE_H
#define PLUGIN_CORE_DB_OVERRULE_H

#include "osmperfmgr/db/ledger.h"

struct pm_overruled {
	pm_set usable; /* totals that are now right from that clear on, and may beat the other's */
	pm_set hidden; /* counts may have left the hardware since, where the other cannot see them
			*/
};

/* Lowers the port's totals to what is known to have come after that time. */
struct pm_overruled pm_overrule_port(struct pm_db *db, struct pm_port *port, int64_t cleared_ms);

/* Once the total is settled: growth that we read after that clear may have come before it. */
void pm_overrule_recent(const struct pm_db *db, struct pm_port *port);

#endif
