/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An exact total that lost a merge to a larger, marked one, with no common reading.
 *
 * Say the master read 500 errors and cleared them. The standby saw that clear, so its later total
 * of 520 is marked. If the port is down at the failover, 520 must stand, since no total falls. The
 * master's accounts wait beside it, and the next reading shows whether they were right all along.
 */
#ifndef PLUGIN_CORE_DB_RUNNER_UP_H
#define PLUGIN_CORE_DB_RUNNER_UP_H

#include "osmperfmgr/db/ledger.h"

/* Returns the counters that have one, and if there are any, gives their accounts. */
pm_set pm_runners_up(struct pm_ledger *ledger, const struct pm_port *port);

/* For these counters. Of two runners-up, the larger stays. With no memory, the mark just stays. */
void pm_runners_up_offer(struct pm_port *port, const struct pm_ledger *exact, pm_set counters);

void pm_runners_up_drop(struct pm_port *port, pm_set counters);

#endif
