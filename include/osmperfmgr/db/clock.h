/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The DB's times are wall-clock times, because people read them and they outlive a reboot. When the
 * wall clock is stepped they all move with it, so that no age, rate or alert notices.
 */
#ifndef OSMPERFMGR_DB_CLOCK_H
#define OSMPERFMGR_DB_CLOCK_H

#include "osmperfmgr/db/db.h"

/* The present as a time of the DB, which is within a second of the wall clock. */
int64_t pm_db_now(struct pm_db *db, struct pm_time now);

/* The same for a moment before the last pm_db_now(). */
static inline int64_t pm_db_time_of(const struct pm_db *db, int64_t mono_us)
{
	return mono_us / 1000 + db->clock_offset_ms;
}

/* Before a state file is merged. */
void pm_db_note_downtime(struct pm_db *db, struct pm_db *saved);

/* Moves every time in the DB but that of its snapshot. */
void pm_db_shift_times(struct pm_db *db, int64_t seconds);

#endif
