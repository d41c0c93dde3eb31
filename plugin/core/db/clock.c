/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/clock.h"

#include <stdlib.h>

#define EVERY_TIME INT64_MAX

struct shift {
	int64_t seconds;
	int64_t until_s; /* later times stay */
};

/* A time of 0 means never, so it stays, and no other becomes it. */
static int64_t moved(int64_t time, int64_t per_second, struct shift shift)
{
	if (!time || time / per_second > shift.until_s)
		return time;
	return PM_MAX(time + shift.seconds * per_second, 1);
}

static void shift_seconds(uint32_t *time, struct shift shift)
{
	*time = (uint32_t)PM_MIN(moved(*time, 1, shift), UINT32_MAX);
}

static void shift_port(const struct pm_node *node, struct pm_port *port, struct shift shift)
{
	/* The step may be the wrong one, so it must not make a stale reading look fresh. */
	if (shift.until_s == EVERY_TIME || node->flags & PM_NODE_ABSENT)
		port->read_ms = moved(port->read_ms, 1000, shift);
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT || cell->kind >= PM_FIRST_TIMED_CELL)
			shift_seconds(&cell->when, shift);
	}
}

static void shift_times(struct pm_db *db, struct shift shift)
{
	for (uint32_t id = 0; id < PM_STATS; id++)
		if (pm_stats[id].type == PM_AS_TIME && id != PM_STAT_TAKEN_MS)
			db->stat[id] = (uint64_t)moved((int64_t)db->stat[id], 1000, shift);
	PM_FOR_EACH_NODE(node, db) {
		shift_seconds(&node->reset_s, shift);
		shift_seconds(&node->left_s, shift);
		PM_FOR_EACH_PORT(port, db, node)
			shift_port(node, port, shift);
	}
	for (uint32_t i = 0; i < db->phy.count; i++)
		shift_seconds(&((struct pm_side_row *)pm_side_at(&db->phy, i))->when_s, shift);
	/* A silence's time is its end, which does not tell when it was set. */
	for (uint32_t i = 0; i < db->silences.count; i++) {
		struct pm_side_row *row = pm_side_at(&db->silences, i);

		if (row->inherited || shift.until_s == EVERY_TIME)
			shift_seconds(&row->when_s, (struct shift){ shift.seconds, EVERY_TIME });
	}
}

void pm_db_shift_times(struct pm_db *db, int64_t seconds)
{
	shift_times(db, (struct shift){ seconds, EVERY_TIME });
}

void pm_db_note_downtime(struct pm_db *db, struct pm_db *saved)
{
	struct pm_downtime *downtime = &db->downtime;
	int64_t saved_s = (int64_t)(saved->stat[PM_STAT_TAKEN_MS] / 1000);

	for (uint32_t i = 0; i < saved->silences.count; i++)
		((struct pm_side_row *)pm_side_at(&saved->silences, i))->inherited = true;
	if (saved_s <= downtime->saved_s)
		return;
	/* A second is left of it, so that times from before and after it never meet. */
	downtime->seconds = PM_MAX(downtime->start_s - saved_s - 1, 0);
	downtime->saved_s = saved_s;
	downtime->stepped_s = 0;
}

static int64_t taken_back_s(const struct pm_downtime *downtime)
{
	return PM_MIN(PM_MAX(-downtime->stepped_s, 0), downtime->seconds);
}

/* After a step. What is from before our start was dated by another clock, and keeps its date. */
static void take_back_downtime(struct pm_db *db, int64_t step_s)
{
	struct pm_downtime *downtime = &db->downtime;
	int64_t before_s = taken_back_s(downtime);

	downtime->stepped_s += step_s;
	downtime->saved_s += step_s;
	downtime->start_s += step_s;

	int64_t seconds = taken_back_s(downtime) - before_s;

	for (struct pm_db *each = db; seconds && each; each = each->inherited)
		shift_times(each, (struct shift){ seconds, downtime->saved_s });
	downtime->saved_s += seconds;
}

int64_t pm_db_now(struct pm_db *db, struct pm_time now)
{
	int64_t step_ms = now.wall_ms - pm_db_time_of(db, now.mono_us);

	if (!db->clock_offset_ms) {
		db->clock_offset_ms = step_ms;
		db->downtime.start_s = now.wall_ms / 1000;
	} else if (llabs(step_ms) >= 1000) {
		/* By whole seconds, because some times have no finer unit. */
		int64_t seconds = (step_ms + (step_ms < 0 ? -500 : 500)) / 1000;

		db->clock_offset_ms += seconds * 1000;
		for (struct pm_db *each = db; each; each = each->inherited)
			pm_db_shift_times(each, seconds);
		take_back_downtime(db, seconds);
	}
	return pm_db_time_of(db, now.mono_us);
}
