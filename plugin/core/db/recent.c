/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/recent.h"

#include "osmperfmgr/db/link_cells.h"

#define SLICES 16

/* The cells that last as long as the window. */
#define KINDS \
	(PM_BIT(PM_CELL_RECENT) | PM_BIT(PM_CELL_OPEN_DOWNS) | PM_BIT(PM_CELL_RESET) | \
	 PM_BIT(PM_CELL_BOOTED))

/* Recent growth must never take the room that totals need. */
#define MOST_CELLS (PM_MAX_CELLS / 2)

void pm_recent_add(struct pm_port *port, uint8_t id, uint64_t growth, int64_t wall_ms,
		   uint64_t window_ms)
{
	struct pm_cell *last = pm_cells_find(port->cells, PM_CELL_RECENT, id);
	uint32_t now = (uint32_t)(wall_ms / 1000);
	bool full = pm_cells_count(port->cells) >= MOST_CELLS;

	if (last && (full || now <= last->when + window_ms / 1000 / SLICES))
		last->value += growth;
	else if (!full)
		pm_cells_append(&port->cells, (struct pm_cell){ growth, now, PM_CELL_RECENT, id });
}

uint64_t pm_recent_sum(const struct pm_port *port, uint64_t recent[PM_COUNTERS])
{
	uint64_t seen_down = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind == PM_CELL_RECENT && cell->id < PM_COUNTERS)
			recent[cell->id] += cell->value;
		else if (cell->kind == PM_CELL_RECENT && cell->id == PM_SEEN_DOWN)
			seen_down += cell->value;
	}
	/* The counter and the topology see the same events, and each misses some. */
	return PM_MAX(seen_down, recent[PM_LINK_DOWNED]);
}

void pm_recent_drop(struct pm_port *port)
{
	pm_cells_drop(port->cells, KINDS, UINT32_MAX);
}

void pm_recent_expire(struct pm_port *port, int64_t wall_ms, uint64_t window_ms)
{
	/* "when" is rounded down, and growth must not go early. */
	int64_t until = (wall_ms - (int64_t)window_ms) / 1000 - 1;

	if (until >= 0)
		pm_cells_drop(port->cells, KINDS, (uint32_t)until);
	pm_cells_trim(&port->cells);
}
