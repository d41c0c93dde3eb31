/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "clear_counters": totals start again from 0, and the hardware is not touched. */
#ifndef OSMPERFMGR_DB_CLEAR_COUNTERS_H
#define OSMPERFMGR_DB_CLEAR_COUNTERS_H

#include "osmperfmgr/db/db.h"

/* On failure nothing has changed. */
bool pm_db_reset(struct pm_db *db, int64_t wall_ms);

#endif
