/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Carries alerts, and the recent growth that they rest on, over from another set of accounts. */
#ifndef PLUGIN_CORE_STATE_MERGE_ALERTS_H
#define PLUGIN_CORE_STATE_MERGE_ALERTS_H

#include "osmperfmgr/db/ledger.h"

/* For an inherited port that has just booked one of our readings. */
void pm_merge_follow_growth(const struct pm_db *db, struct pm_port *inherited,
			    const struct pm_growth *growth, int64_t wall_ms);

/* Once the port's totals are settled. Of each counter, the larger recent growth wins. */
void pm_merge_recent(const struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     struct pm_port *inherited);

/* Takes those of the other's alerts whose cause has none here. Nobody is told: they go on. */
void pm_merge_alerts(const struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     const struct pm_port *other);

/* Drops what a saved DB waits for, if it is too old to tell that this has lasted. */
void pm_merge_drop_outdated(struct pm_db *saved, int64_t wall_ms);

/* If so, the other manager is the better judge of the growth since our last reading. */
bool pm_merge_is_newer(const struct pm_db *saved, const struct pm_port *theirs,
		       const struct pm_port *port);

/* Takes what may yet become an alert: an adapter that is down, and an SM that may go. */
void pm_merge_waits(struct pm_port *port, const struct pm_port *other);

#endif
