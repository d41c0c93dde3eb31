/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Growth within the alert window, kept only for ports that have some. */
#ifndef OSMPERFMGR_DB_RECENT_H
#define OSMPERFMGR_DB_RECENT_H

#include "osmperfmgr/db/db.h"

/* In place of a counter: the times that the topology showed a link going down. */
#define PM_SEEN_DOWN 255

/* Growth in the same slice of the window shares a cell. */
void pm_recent_add(struct pm_port *port, uint8_t id, uint64_t growth, int64_t wall_ms,
		   uint64_t window_ms);

/* Adds the port's recent growth to recent[], and returns how often it went down. */
uint64_t pm_recent_sum(const struct pm_port *port, uint64_t recent[PM_COUNTERS]);

/* As if the port had never had any. */
void pm_recent_drop(struct pm_port *port);

void pm_recent_expire(struct pm_port *port, int64_t wall_ms, uint64_t window_ms);

#endif
