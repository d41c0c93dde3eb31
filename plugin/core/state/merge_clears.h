/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Two managers may each have run "clear" or "clear_counters". The later one wins: its totals stand,
 * and are marked where the other may have taken counts from the hardware since.
 */
#ifndef PLUGIN_CORE_STATE_MERGE_CLEARS_H
#define PLUGIN_CORE_STATE_MERGE_CLEARS_H

#include "osmperfmgr/db/db.h"

/* The ids of PM_CELL_MERGE, on an inherited port. Each cell is a set of counters. */
enum {
	PM_MERGE_DECIDED, /* its totals are no longer compared with ours */
	PM_MERGE_BINDING, /* its totals win, even if ours are larger */
};

void pm_merge_clears(struct pm_db *db, struct pm_db *saved);

#endif
