/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a discovery or the SM did not see is unknown, and keeps its last state. */
#ifndef PLUGIN_CORE_FABRIC_FILL_GAPS_H
#define PLUGIN_CORE_FABRIC_FILL_GAPS_H

#include "osmperfmgr/db/db.h"

/* Completes the topology with what the DB remembers. False if memory is short. */
bool pm_fill_gaps(const struct pm_db *db, struct pm_topology *topology);

#endif
