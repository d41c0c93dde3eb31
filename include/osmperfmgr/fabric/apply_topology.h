/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Brings the DB's links, peers and addresses up to date with a topology. */
#ifndef OSMPERFMGR_FABRIC_APPLY_TOPOLOGY_H
#define OSMPERFMGR_FABRIC_APPLY_TOPOLOGY_H

#include "osmperfmgr/db/db.h"

/*
 * Follows the fabric, keeping all totals, and the last state of what the topology leaves unknown.
 * Completes and sorts the topology. On failure the DB has not changed.
 */
bool pm_db_apply(struct pm_db *db, struct pm_topology *topology, bool ignore_cas, int64_t wall_ms);

#endif
