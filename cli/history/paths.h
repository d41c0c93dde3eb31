/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cables that may carry the traffic between some hosts. */
#ifndef CLI_HISTORY_PATHS_H
#define CLI_HISTORY_PATHS_H

#include "osmperfmgr/db/db.h"

/*
 * "chosen" has both ends of some cables, as from pm_select_cables(). Adds every cable on a shortest
 * path between two of their hosts. A cable that is down counts if it would be on one.
 */
bool paths_add(const struct pm_db *db, bool *chosen, struct pm_error *error);

#endif
