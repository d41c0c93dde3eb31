/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an operator can tell the manager about a cable. */
#ifndef OSMPERFMGR_HEALTH_FORGET_H
#define OSMPERFMGR_HEALTH_FORGET_H

#include "osmperfmgr/health/events.h"

/*
 * "chosen" has one bool per port, and one end chooses a cable. NULL is the whole fabric. "now" has
 * the DB's wall clock. The observer hears of each alert that ends. No index changes.
 */

struct pm_forgotten {
	uint32_t nodes, cables, standbys;
};

/*
 * Chosen cables that are down are no longer expected, and their alerts end. So is an absent node
 * of which every cabled port is chosen, and all that was lost with such a switch. Its totals stay
 * until pm_forget_expired() drops it, so "clear_inactive" is this with NULL and then that.
 */
struct pm_forgotten pm_forget(struct pm_db *db, const bool *chosen, struct pm_time now,
			      const struct pm_observer *observer);

/*
 * Drops the nodes that left at or before "until_ms", and returns how many. This changes indexes.
 * A node stays if it has an alert or a silence, or if its loss is an alert, unless that time is
 * INT64_MAX. The observer, which may be NULL, hears of each node.
 */
uint32_t pm_forget_expired(struct pm_db *db, int64_t until_ms, struct pm_time now,
			   const struct pm_observer *observer);

/*
 * Drops the recent growth at both ends of the chosen cables, and ends the alerts that rest on
 * counters. Those that tell of a state, such as link_down, last as long as that does.
 */
void pm_alerts_end(struct pm_db *db, const bool *chosen, struct pm_time now,
		   const struct pm_observer *observer);

#endif
