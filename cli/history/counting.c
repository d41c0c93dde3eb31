/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "counting.h"

#include "osmperfmgr/db/last_clear.h"

/*
 * FACT_LOST is the amount << 1, with this bit if the totals restarted. Such a loss can come back
 * only as INHERITED, so an ordinary rise is all growth.
 */
#define LOST_BY_RESTART 1

/* How a port's totals relate to those that were last recorded. */
enum continuity {
	CONTINUED,
	CLEARED,   /* a clear set them to 0 since */
	RESTARTED, /* they started again from the hardware's counters */
	UNRELATED, /* the manager missed the last clear, or learnt of it late */
	INHERITED, /* another manager's totals were merged in */
};

struct counting {
	struct facts *facts;
	const struct pm_port_view *view;
	uint32_t slot;
	struct last_sample last;
	enum continuity continuity;
	bool complete;
};

static uint64_t get(const struct counting *counting, uint32_t fact)
{
	return fact_of(counting->facts, fact, counting->slot);
}

static void set(const struct counting *counting, uint32_t fact, uint64_t value)
{
	fact_set(counting->facts, fact, counting->slot, value);
}

/* The manager's recent growth from that second on. After a merge its slices are in no order. */
static uint64_t growth_from(const struct pm_port *port, uint32_t id, uint64_t second)
{
	uint64_t growth = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT && cell->id == id && cell->when >= second)
			growth += cell->value;
	}
	return growth;
}

/* Marks how far that growth has come: its newest second << 32, plus the count in that second. */
static uint64_t newest_slice(const struct pm_port *port, uint32_t id)
{
	uint64_t second = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT && cell->id == id)
			second = PM_MAX(second, cell->when);
	}
	return second << 32 | (uint32_t)growth_from(port, id, second);
}

/* The growth that the manager itself has read since such a mark. */
static uint64_t recent_growth_since(const struct pm_port *port, uint32_t id, uint64_t slice)
{
	uint64_t later = growth_from(port, id, (slice >> 32) + 1);
	uint64_t within = growth_from(port, id, slice >> 32) - later;

	return later + within - PM_MIN(within, (uint32_t)slice);
}

/*
 * A total that fell may rise again when the manager inherits a state. That part of a rise was
 * counted before, so it is no growth. What the manager read itself always is.
 */
static uint64_t growth_of_rise(struct counting *counting, uint32_t id, uint64_t rise)
{
	uint64_t lost_fact = get(counting, FACT_LOST + id), lost = lost_fact >> 1;
	uint64_t slice = lost ? get(counting, FACT_RECENT_AT_LOSS + id) +
					 ((uint64_t)counting->last.step_s << 32) :
				(uint64_t)(counting->last.time_ms / 1000 + 1) << 32;
	uint64_t unwatched =
		rise - PM_MIN(rise, recent_growth_since(counting->view->port, id, slice));
	uint64_t regained = lost_fact & LOST_BY_RESTART ? 0 : PM_MIN(lost, unwatched);

	/*
	 * Count none of it: inherited totals may be older than the history, and a merge marks as
	 * recent what neither manager saw happen.
	 */
	if (counting->continuity == INHERITED)
		regained = rise;
	set(counting, FACT_LOST + id, regained < lost ? lost_fact - (regained << 1) : 0);
	counting->complete &= !regained;
	return rise - regained;
}

static uint64_t growth_of(struct counting *counting, uint32_t id)
{
	uint64_t total = counting->view->total[id], last = get(counting, FACT_TOTAL + id);
	bool restarted = counting->continuity == RESTARTED;

	if (counting->continuity == CLEARED || counting->continuity == UNRELATED) {
		set(counting, FACT_LOST + id, 0);
		return counting->continuity == CLEARED ? total : 0;
	}
	if (total < last || restarted)
		counting->complete = false;
	if (total < last)
		set(counting, FACT_LOST + id,
		    ((get(counting, FACT_LOST + id) >> 1) + last - total) << 1 |
			    (restarted ? LOST_BY_RESTART : 0));
	return total > last ? growth_of_rise(counting, id, total - last) : 0;
}

/* Also updates FACT_CLEAR_ID: the newest id << 1, plus 1 if the totals predate that clear. */
static enum continuity find_continuity(struct counting *counting, struct pm_last_clear clear)
{
	uint64_t id = clear.id, reset_s = counting->view->node->reset_s;
	uint64_t newest = get(counting, FACT_CLEAR_ID) >> 1;
	bool was_behind = get(counting, FACT_CLEAR_ID) & 1, behind = id < newest;
	uint64_t old_reset_s = get(counting, FACT_RESET_S);

	set(counting, FACT_CLEAR_ID, PM_MAX(id, newest) << 1 | behind);
	set(counting, FACT_RESET_S, reset_s);
	if (id > newest && clear.wall_ms >= counting->last.time_ms)
		return CLEARED;
	if (id > newest || behind != was_behind)
		return UNRELATED;

	/* When the clock is stepped, the manager shifts reset_s too, to within a second. */
	int64_t later_s = (int64_t)(reset_s - old_reset_s - (uint64_t)counting->last.step_s);

	if (reset_s == old_reset_s || (counting->last.step_s && later_s >= -1 && later_s <= 1))
		return CONTINUED;
	return later_s > 0 ? RESTARTED : INHERITED;
}

bool count_port(struct facts *facts, uint32_t slot, const struct pm_db *db,
		const struct pm_port_view *view, struct last_sample last)
{
	struct counting counting = { .facts = facts, .view = view, .slot = slot, .last = last };
	struct pm_last_clear clear = pm_last_clear(db, view->port);
	pm_set known = view->known & PM_ERROR_SET, counted = get(&counting, FACT_COUNTED);

	counting.continuity = find_continuity(&counting, clear);
	/* A clear erases whatever was read between the last sample and the clear. */
	if (counting.continuity == CLEARED)
		counting.complete =
			last.was_previous_sweep && (view->port->read_ms >= clear.wall_ms ||
						    view->port->read_ms <= last.time_ms);
	else
		counting.complete = counting.continuity != UNRELATED;
	PM_FOR_EACH_BIT(id, known) {
		/* Nobody knows when the counts of a first reading happened. */
		if (counted & PM_BIT(id))
			set(&counting, FACT_GROWTH + id, growth_of(&counting, id));
		set(&counting, FACT_TOTAL + id, view->total[id]);
		set(&counting, FACT_RECENT_AT_LOSS + id,
		    get(&counting, FACT_LOST + id) ? newest_slice(view->port, id) : 0);
	}
	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		set(&counting, FACT_TOTAL + id, view->total[id]);
	set(&counting, FACT_COUNTED, counted | known);
	set(&counting, FACT_LOWER_BOUNDS, view->lower_bound & PM_ERROR_SET);
	set(&counting, FACT_CLEARED_MS, (uint64_t)clear.wall_ms << 1 | clear.own);
	return counting.complete || !counted;
}
