/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "clears.h"

#include "osmperfmgr/db/ledger.h"
#include "watch_notes.h"

/* Sets with no effect before we say so and begin to back off. */
#define PATIENCE 3
#define LONGEST_BACK_OFF_SHIFT 10

static pm_set half_full(const struct pm_sample *sample, pm_set counters)
{
	pm_set full = 0;

	PM_FOR_EACH_BIT(id, counters & PM_TOTAL_SET)
		if (sample->value[id] > pm_narrow_max(id) / 2 && pm_counters[id].select_at)
			full |= PM_BIT(id);
	return full;
}

/* A counter that has stayed full tells nobody anything, and nobody else is clearing it. */
static pm_set full_twice(const struct pm_db *db, const struct pm_reading *reading, pm_set counters)
{
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, reading->port);
	PM_FOR_EACH_BIT(id, counters)
		if (reading->sample.value[id] != pm_narrow_max(id) ||
		    ledger.baseline[id] != pm_narrow_max(id))
			counters &= ~PM_BIT(id);
	return counters;
}

/* Counts one reading off each back-off. */
static pm_set backed_off(struct pm_port *port, pm_set counters)
{
	pm_set resting = 0;

	PM_FOR_EACH_BIT(id, counters) {
		struct pm_cell *tries =
			pm_cells_find(port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id);

		if (tries && tries->when) {
			tries->when--;
			resting |= PM_BIT(id);
		}
	}
	return resting;
}

/* Where a Set takes all of an attribute's counters, it is a clear of each that is not 0. */
static pm_set add_cleared_together(const struct pm_sample *sample, pm_set counters, pm_set needed)
{
	PM_FOR_EACH_BIT(id, needed ? counters : 0)
		if (sample->value[id] &&
		    pm_attributes[pm_counters[id].attribute].clear == PM_CLEAR_ALL)
			needed |= PM_BIT(id);
	return needed;
}

pm_set pm_clears_plan(struct pm_round *round, struct pm_reading *reading, pm_set counters,
		      bool second_pass)
{
	struct pm_port *port = reading->port;
	pm_set needed =
		round->policy < PM_CLEAR_AT_ONCE ? 0 : half_full(&reading->sample, counters);
	pm_set later = 0;

	if (needed && round->config->clears == PM_CLEARS_FULL)
		needed = pm_watch_filled_lately(round, port) ?
				 0 :
				 full_twice(round->db, reading, needed);
	if (!needed)
		return 0;
	if (second_pass) {
		needed &= pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0);
		needed = add_cleared_together(&reading->sample, counters, needed);
	} else {
		needed = add_cleared_together(&reading->sample, counters,
					      needed & ~backed_off(port, needed));
		if (round->policy == PM_CLEAR_AFTER_SAVE)
			later = needed & ~pm_cells_get(port->cells, PM_CELL_CLEAR_FREELY, 0);
		round->save_wanted |= later != 0;
		/* No Set goes to a LID that this sweep has not checked. */
		if (reading->held)
			later = needed;
	}
	reading->clear_later |= later;
	round->clears_wanted |= later != 0;
	/* A merge must know whether this came after another manager's "clear". */
	if (needed)
		round->db->stat[PM_STAT_HARDWARE_CLEAR_MS] = (uint64_t)round->now.wall_ms;
	return needed & ~later;
}

static void drop_wanted(struct pm_port *port, pm_set counters)
{
	pm_cells_set(&port->cells, PM_CELL_CLEAR_WANTED, 0,
		     pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0) & ~counters);
}

void pm_clears_count_try(struct pm_round *round, struct pm_port *port, pm_set counters)
{
	round->db->stat[PM_STAT_CLEARS]++;
	/* One save covers one Set, so send no second one if a new topology restarts the pass. */
	drop_wanted(port, counters);
	/* Traffic counters fill too often to save before each clear. The file warns of that. */
	if (round->policy == PM_CLEAR_AFTER_SAVE)
		pm_cells_include(&port->cells, PM_CELL_CLEAR_FREELY, 0, counters & PM_TRAFFIC_SET);
	/* Each try counts as a failure until a reading shows the fall. */
	PM_FOR_EACH_BIT(id, counters) {
		uint64_t tries = pm_cells_get(port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id) + 1;

		if (pm_cells_set(&port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id, tries) &&
		    tries >= PATIENCE)
			pm_cells_find(port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id)->when =
				(uint32_t)PM_BIT(
					PM_MIN(2 * (tries - PATIENCE + 1), LONGEST_BACK_OFF_SHIFT));
	}
}

void pm_clears_note_falls(struct pm_port *port, pm_set counters)
{
	/* Drop the planned Set. After a crash, another's clear would be taken for it. */
	drop_wanted(port, counters);
	PM_FOR_EACH_BIT(id, counters)
		pm_cells_set(&port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id, 0);
}

void pm_clears_report(struct pm_round *round, const struct pm_reading *reading, pm_set counters)
{
	PM_FOR_EACH_BIT(id, counters)
		if (pm_cells_get(reading->port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id) ==
		    PATIENCE)
			pm_emit(round->observer, round->db, reading->node, reading->port,
				&(struct pm_event){ .type = PM_EVENT_CLEAR_IGNORED,
						    .time = round->now,
						    .counter = id });
}
