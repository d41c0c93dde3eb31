/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How far a port's totals can be trusted. "Now" is the DB's PM_STAT_TAKEN_MS. */
#ifndef OSMPERFMGR_DB_QUALITY_H
#define OSMPERFMGR_DB_QUALITY_H

#include "osmperfmgr/db/db.h"

/* The counters with totals that the device has, and that have been read. */
pm_set pm_port_known(const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port);

/* The totals that may be too low. */
pm_set pm_port_lower_bounds(const struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port);

/* The error counters whose last reading was the value at which they stick, and pm_fec_full(). */
pm_set pm_port_full(const struct pm_db *db, const struct pm_port *port);

/* Since it was last read; -1 if never. */
int64_t pm_port_age_ms(const struct pm_db *db, const struct pm_port *port);

bool pm_port_stale(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port);

/* Stale, and not just waiting for the first sweep since its link came up. */
bool pm_port_overdue(const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port);

#endif
