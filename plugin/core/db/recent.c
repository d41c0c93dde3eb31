/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/recent.h"

#include <string.h>

#include "osmperfmgr/db/link_cells.h"

#define SLICES 16

/* A node may have rebooted once more between two readings for each time this long. */
#define BOOT_MS 300000

/* The cells that last as long as the window. */
#define KINDS \
	(PM_BIT(PM_CELL_RECENT) | PM_BIT(PM_CELL_OPEN_GROWTH) | PM_BIT(PM_CELL_RESET) | \
	 PM_BIT(PM_CELL_BOOTED))

/* Recent growth must never take the room that totals need. */
#define MOST_CELLS (PM_MAX_CELLS / 2)

/* All counters share the slices, so that a cable's errors leave the window together. */
static int64_t slice_start(int64_t second, uint64_t window_ms)
{
	return second - second % (int64_t)PM_MAX(window_ms / 1000 / SLICES, 1);
}

void pm_recent_add(struct pm_port *port, uint8_t id, uint64_t growth, int64_t wall_ms,
		   uint64_t window_ms)
{
	struct pm_cell *last = pm_cells_find(port->cells, PM_CELL_RECENT, id);
	uint32_t now = (uint32_t)(wall_ms / 1000);
	bool full = pm_cells_count(port->cells) >= MOST_CELLS;

	if (last && (full || slice_start(now, window_ms) <= last->when))
		last->value += growth;
	else if (!full)
		pm_cells_append(&port->cells, (struct pm_cell){ growth, now, PM_CELL_RECENT, id });
}

static bool is_growth_of(const struct pm_cell *cell, uint8_t id)
{
	return cell->kind == PM_CELL_RECENT && cell->id == id;
}

uint64_t pm_recent_growth(const struct pm_port *port, uint8_t id)
{
	return pm_recent_growth_since(port, id, 0);
}

uint64_t pm_recent_growth_of_all(const struct pm_port *port, pm_set counters)
{
	uint64_t growth = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT && cell->id < PM_COUNTERS &&
		    counters & PM_BIT(cell->id))
			growth = pm_capped_sum(growth, cell->value);
	}
	return growth;
}

uint64_t pm_recent_growth_since(const struct pm_port *port, uint8_t id, int64_t wall_s)
{
	uint64_t growth = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++)
		if (is_growth_of(&port->cells->cell[i], id) && port->cells->cell[i].when >= wall_s)
			growth += port->cells->cell[i].value;
	return growth;
}

/* The counter and the topology see the same events, and each misses some. */
uint64_t pm_recent_downs(const struct pm_port *port)
{
	uint64_t counted = 0, seen = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind != PM_CELL_RECENT)
			continue;
		if (cell->id == PM_LINK_DOWNED)
			counted += cell->value;
		else if (cell->id == PM_SEEN_DOWN)
			seen += cell->value;
	}
	return PM_MAX(counted, seen);
}

void pm_recent_sum(const struct pm_port *port, uint64_t recent[PM_COUNTERS])
{
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT && cell->id < PM_COUNTERS)
			recent[cell->id] += cell->value;
	}
}

void pm_recent_add_open(struct pm_port *port, uint8_t id, uint64_t downs, int64_t wall_ms,
			uint64_t window_ms)
{
	uint64_t open = pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, id);

	pm_recent_add(port, id, downs, wall_ms, window_ms);
	pm_port_stamp(port, PM_CELL_OPEN_GROWTH, id, pm_capped_sum(open, downs), wall_ms);
}

uint64_t pm_recent_open_downs(const struct pm_port *port)
{
	return PM_MAX(pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED),
		      pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, PM_SEEN_DOWN));
}

bool pm_link_has_changed(const struct pm_port *port)
{
	return pm_recent_open_downs(port) ||
	       pm_port_noted(port, PM_NOTE_UNREAD | PM_NOTE_RESET | PM_NOTE_MAY_HAVE_BOOTED);
}

uint64_t pm_downs_of_boots(int64_t interval_ms)
{
	return (1 + (uint64_t)PM_MAX(interval_ms, 0) / BOOT_MS) * PM_DOWNS_PER_BOOT;
}

int64_t pm_recent_last_down_s(const struct pm_port *port)
{
	return PM_MAX(pm_port_when(port, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED),
		      pm_port_when(port, PM_CELL_OPEN_GROWTH, PM_SEEN_DOWN));
}

uint64_t pm_recent_doubtful_downs(const struct pm_port *port)
{
	int64_t unread_ms = port->read_ms ? pm_recent_last_down_s(port) * 1000 - port->read_ms : 0;

	if (pm_port_noted(port, PM_NOTE_NO_BOOT))
		return 0;
	return PM_MIN(pm_recent_open_downs(port), pm_downs_of_boots(unread_ms));
}

static void close_growth(struct pm_port *port, uint8_t id, uint64_t excused)
{
	excused = PM_MIN(excused, pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, id));
	pm_cells_set(&port->cells, PM_CELL_OPEN_GROWTH, id, 0);
	for (const struct pm_cell *newest;
	     excused && (newest = pm_cells_find(port->cells, PM_CELL_RECENT, id));) {
		uint64_t part = PM_MIN(excused, newest->value);

		excused -= part;
		pm_cells_set(&port->cells, PM_CELL_RECENT, id, newest->value - part);
	}
}

void pm_recent_close(struct pm_port *port, uint64_t excused, bool booted)
{
	close_growth(port, PM_LINK_DOWNED, excused);
	close_growth(port, PM_SEEN_DOWN, excused);
	PM_FOR_EACH_BIT(id, pm_cells_ids(port->cells, PM_CELL_OPEN_GROWTH))
		close_growth(port, (uint8_t)id, booted ? UINT64_MAX : 0);
}

void pm_flaps_add(struct pm_port *port, uint64_t flaps, int64_t wall_ms)
{
	for (flaps = PM_MIN(flaps, PM_UNSTABLE_FLAPS); flaps; flaps--) {
		uint8_t oldest = 0;

		for (uint8_t id = 1; id < PM_UNSTABLE_FLAPS; id++)
			if (pm_port_when(port, PM_CELL_FLAPPED, id) <
			    pm_port_when(port, PM_CELL_FLAPPED, oldest))
				oldest = id;
		pm_port_stamp(port, PM_CELL_FLAPPED, oldest, 1, wall_ms);
	}
}

uint32_t pm_flaps_in_a_day(const struct pm_port *port)
{
	return pm_set_count(pm_cells_ids(port->cells, PM_CELL_FLAPPED));
}

void pm_recent_merge(struct pm_port *port, const struct pm_port *other, uint8_t id)
{
	uint64_t theirs = pm_recent_growth(other, id);
	uint64_t missed = theirs - PM_MIN(theirs, pm_recent_growth(port, id));

	/* What we missed is the oldest, from before we began to watch. */
	for (uint32_t i = 0, at = 0; missed && i < pm_cells_count(other->cells); i++) {
		struct pm_cell cell = other->cells->cell[i];

		if (!is_growth_of(&cell, id) || pm_cells_count(port->cells) >= MOST_CELLS)
			continue;
		cell.value = PM_MIN(cell.value, missed);
		missed -= cell.value;
		if (!pm_cells_append(&port->cells, cell))
			return;
		memmove(&port->cells->cell[at + 1], &port->cells->cell[at],
			(port->cells->count - 1 - at) * sizeof(cell));
		port->cells->cell[at++] = cell;
	}
}

void pm_recent_cap(struct pm_port *port, uint8_t id, uint64_t most)
{
	for (uint32_t i = pm_cells_count(port->cells); i--;) {
		struct pm_cell *cell = &port->cells->cell[i];

		if (is_growth_of(cell, id)) {
			cell->value = PM_MIN(cell->value, most);
			most -= cell->value;
		}
	}
	for (uint32_t i = pm_cells_count(port->cells); i--;)
		if (is_growth_of(&port->cells->cell[i], id) && !port->cells->cell[i].value)
			pm_cells_remove(port->cells, &port->cells->cell[i]);
}

void pm_recent_drop(struct pm_port *port)
{
	pm_cells_drop(port->cells, KINDS | PM_BIT(PM_CELL_FLAPPED) | PM_BIT(PM_CELL_SWITCH_ERRORS),
		      UINT32_MAX);
}

void pm_recent_expire(struct pm_port *port, int64_t wall_ms, uint64_t window_ms)
{
	/* No growth may go early, so a slice stays until all of it is older than the window. */
	int64_t until = slice_start((wall_ms - (int64_t)window_ms) / 1000, window_ms) - 1;

	/* Counters stay young while their node is off. */
	pm_set kinds = port->flags & PM_PORT_LINKED ? KINDS : KINDS & ~PM_BIT(PM_CELL_BOOTED);

	if (until >= 0)
		pm_cells_drop(port->cells, kinds, (uint32_t)until);
	if (wall_ms > PM_UNSTABLE_MS)
		pm_cells_drop(port->cells, PM_BIT(PM_CELL_FLAPPED),
			      (uint32_t)((wall_ms - PM_UNSTABLE_MS) / 1000));
	pm_cells_trim(&port->cells);
}

void pm_recent_expire_all(struct pm_db *db, int64_t wall_ms)
{
	for (uint32_t i = 0; i < db->port_count; i++)
		if (db->ports[i].cells)
			pm_recent_expire(&db->ports[i], wall_ms, db->stat[PM_STAT_ALERT_WINDOW_MS]);
}
