/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "clear_counters" and "clear": totals start again from 0, and the hardware is not touched. */
#ifndef OSMPERFMGR_STATE_CLEAR_COUNTERS_H
#define OSMPERFMGR_STATE_CLEAR_COUNTERS_H

#include "osmperfmgr/db/db.h"

/* Of every port, or of those that pm_choose() gave. On failure nothing has changed. */
bool pm_db_reset(struct pm_db *db, int64_t wall_ms);
bool pm_db_reset_ports(struct pm_db *db, const uint8_t *chosen, int64_t wall_ms);

#endif
