/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Brings one manager's accounts in line with a later "clear" on the other.
 *
 * Say the master holds 500 errors when the standby runs clear_counters. It then counts 60,000 more,
 * and clears the hardware before the standby reads it. The standby's 0 would be too low, and the
 * master's 60,500 too high. If the master knows that the 60,000 came after the clear, its total
 * becomes 60,000 and is "usable". If not, they are "hidden", and the standby's is marked.
 */
#ifndef PLUGIN_CORE_DB_OVERRULE_H
#define PLUGIN_CORE_DB_OVERRULE_H

#include "osmperfmgr/db/ledger.h"

struct pm_overruled {
	pm_set usable; /* totals that are now right from that clear on, and may beat the other's */
	pm_set hidden; /* counters of which the other may have missed counts since that clear */
};

/*
 * Lowers the port's totals to what is known to have come after that time. "cleared_hardware" says
 * that this manager may have sent a Set since.
 */
struct pm_overruled pm_overrule_port(struct pm_db *db, struct pm_port *port, int64_t cleared_ms,
				     bool cleared_hardware);

/* Once the total is settled: growth that we read after that clear may have come before it. */
void pm_overrule_recent(const struct pm_db *db, struct pm_port *port);

#endif
