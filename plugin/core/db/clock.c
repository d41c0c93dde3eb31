/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/clock.h"

#include <stdlib.h>

/* A time of 0 means never, so it stays, and no other becomes it. */
static int64_t moved(int64_t time, int64_t by)
{
	return time ? PM_MAX(time + by, 1) : 0;
}

static void shift_seconds(uint32_t *time, int64_t seconds)
{
	*time = (uint32_t)PM_MIN(moved(*time, seconds), UINT32_MAX);
}

static void shift_port(struct pm_port *port, int64_t seconds)
{
	port->read_ms = moved(port->read_ms, seconds * 1000);
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT || cell->kind >= PM_FIRST_TIMED_CELL)
			shift_seconds(&cell->when, seconds);
	}
}

static void shift_rows(const struct pm_side_table *table, int64_t seconds)
{
	for (uint32_t i = 0; i < table->count; i++)
		shift_seconds(&((struct pm_side_row *)pm_side_at(table, i))->when_s, seconds);
}

void pm_db_shift_times(struct pm_db *db, int64_t seconds)
{
	for (uint32_t id = 0; id < PM_STATS; id++)
		if (pm_stats[id].type == PM_AS_TIME && id != PM_STAT_TAKEN_MS)
			db->stat[id] = (uint64_t)moved((int64_t)db->stat[id], seconds * 1000);
	PM_FOR_EACH_NODE(node, db) {
		shift_seconds(&node->reset_s, seconds);
		shift_seconds(&node->left_s, seconds);
	}
	for (uint32_t i = 0; i < db->port_count; i++)
		shift_port(&db->ports[i], seconds);
	shift_rows(&db->silences, seconds);
	shift_rows(&db->phy, seconds);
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

/* After a step. Time that has not passed must not end a silence, or have a node forgotten. */
static void take_back_downtime(struct pm_db *db, int64_t step_s)
{
	struct pm_downtime *downtime = &db->downtime;
	int64_t before_s = taken_back_s(downtime);

	downtime->stepped_s += step_s;
	downtime->saved_s += step_s;
	downtime->start_s += step_s;

	int64_t seconds = taken_back_s(downtime) - before_s;

	PM_FOR_EACH_NODE(node, db)
		if (node->left_s <= downtime->saved_s)
			shift_seconds(&node->left_s, seconds);
	for (uint32_t i = 0; i < db->silences.count; i++) {
		struct pm_side_row *row = pm_side_at(&db->silences, i);

		if (row->inherited)
			shift_seconds(&row->when_s, seconds);
	}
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
