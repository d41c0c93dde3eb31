/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "counting.h"

#include "osmperfmgr/db/last_clear.h"

/* Below the amount in FACT_OWED: the totals began again, so an inheritance will show as one. */
#define ONLY_BY_INHERITING 1

/* How a port's totals relate to those that were last recorded. */
enum descent {
	SAME,
	CLEARED,     /* they began again from 0 since */
	BEGUN_AGAIN, /* they began again from the hardware's */
	UNRELATED,   /* the manager has not heard of the last clear, or has only now */
	INHERITED,   /* they now take in those of another manager */
};

struct counting {
	struct facts *facts;
	const struct pm_port_view *view;
	uint32_t slot;
	struct last_sample last;
	enum descent descent;
	bool whole;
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

/* The newest slice of that growth: its time above the low half of its count. */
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

/* The growth that the manager itself has watched since that slice. */
static uint64_t watched_since(const struct pm_port *port, uint32_t id, uint64_t slice)
{
	uint64_t later = growth_from(port, id, (slice >> 32) + 1);
	uint64_t within = growth_from(port, id, slice >> 32) - later;

	return later + within - PM_MIN(within, (uint32_t)slice);
}

/*
 * What a total has lost is owed, since the manager may yet inherit it. A rise first pays that
 * back, unless the manager has watched it happen.
 */
static uint64_t growth_of_rise(struct counting *counting, uint32_t id, uint64_t rise)
{
	uint64_t debt = get(counting, FACT_OWED + id), owed = debt >> 1;
	uint64_t slice =
		owed ? get(counting, FACT_SLICE + id) + ((uint64_t)counting->last.step_s << 32) :
		       (uint64_t)(counting->last.time_ms / 1000 + 1) << 32;
	uint64_t unwatched = rise - PM_MIN(rise, watched_since(counting->view->port, id, slice));
	uint64_t repaid = debt & ONLY_BY_INHERITING ? 0 : PM_MIN(owed, unwatched);

	/*
	 * The other manager's totals may also go back to before the record, and a merge dates now
	 * what neither manager watched.
	 */
	if (counting->descent == INHERITED)
		repaid = rise;
	set(counting, FACT_OWED + id, repaid < owed ? debt - (repaid << 1) : 0);
	counting->whole &= !repaid;
	return rise - repaid;
}

static uint64_t growth_of(struct counting *counting, uint32_t id)
{
	uint64_t total = counting->view->total[id], last = get(counting, FACT_TOTAL + id);
	bool begun_again = counting->descent == BEGUN_AGAIN;

	if (counting->descent == CLEARED || counting->descent == UNRELATED) {
		set(counting, FACT_OWED + id, 0);
		return counting->descent == CLEARED ? total : 0;
	}
	if (total < last || begun_again)
		counting->whole = false;
	if (total < last)
		set(counting, FACT_OWED + id,
		    ((get(counting, FACT_OWED + id) >> 1) + last - total) << 1 |
			    (begun_again ? ONLY_BY_INHERITING : 0));
	return total > last ? growth_of_rise(counting, id, total - last) : 0;
}

/* The id of a clear comes with a bit that says that the totals have not followed it. */
static enum descent follow_clears(struct counting *counting, struct pm_last_clear clear)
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

	/* A running manager moves its times with the clock, to the second. */
	int64_t later_s = (int64_t)(reset_s - old_reset_s - (uint64_t)counting->last.step_s);

	if (reset_s == old_reset_s || (counting->last.step_s && later_s >= -1 && later_s <= 1))
		return SAME;
	return later_s > 0 ? BEGUN_AGAIN : INHERITED;
}

bool count_port(struct facts *facts, uint32_t slot, const struct pm_db *db,
		const struct pm_port_view *view, struct last_sample last)
{
	struct counting counting = { .facts = facts, .view = view, .slot = slot, .last = last };
	struct pm_last_clear clear = pm_last_clear(db, view->port);
	pm_set known = view->known & PM_ERROR_SET, counted = get(&counting, FACT_COUNTED);

	counting.descent = follow_clears(&counting, clear);
	/* A clear takes with it what any sweep has read since the last sample. */
	if (counting.descent == CLEARED)
		counting.whole = last.of_sweep_before && (view->port->read_ms >= clear.wall_ms ||
							  view->port->read_ms <= last.time_ms);
	else
		counting.whole = counting.descent != UNRELATED;
	PM_FOR_EACH_BIT(id, known) {
		/* Nobody knows when the counts of a first reading happened. */
		if (counted & PM_BIT(id))
			set(&counting, FACT_GROWTH + id, growth_of(&counting, id));
		set(&counting, FACT_TOTAL + id, view->total[id]);
		set(&counting, FACT_SLICE + id,
		    get(&counting, FACT_OWED + id) ? newest_slice(view->port, id) : 0);
	}
	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		set(&counting, FACT_TOTAL + id, view->total[id]);
	set(&counting, FACT_COUNTED, counted | known);
	set(&counting, FACT_LOWER_BOUNDS, view->lower_bound & PM_ERROR_SET);
	set(&counting, FACT_CLEARED_MS, (uint64_t)clear.wall_ms << 1 | clear.own);
	return counting.whole || !counted;
}
