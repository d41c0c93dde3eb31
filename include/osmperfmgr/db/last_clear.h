/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When a port's totals last started again from 0, by "clear" or by "clear_counters". */
#ifndef OSMPERFMGR_DB_LAST_CLEAR_H
#define OSMPERFMGR_DB_LAST_CLEAR_H

#include "osmperfmgr/db/db.h"

struct pm_last_clear {
	uint64_t id;	 /* orders clears, whatever the clock has done since; 0 if never */
	int64_t wall_ms; /* 0 if never */
	bool own;	 /* it was of this cable, and not of the whole fabric */
};

/* "port" may be NULL, for one that the DB lacks. */
struct pm_last_clear pm_last_clear(const struct pm_db *db, const struct pm_port *port);

/* Takes a cell if the clear is the port's own. */
void pm_last_clear_set(struct pm_port *port, struct pm_last_clear clear);

/* Since when the port's totals count: its last clear, or when its node was first seen. */
int64_t pm_port_since_ms(const struct pm_node *node, const struct pm_port *port);

#endif
