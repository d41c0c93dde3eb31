/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "first_growth.h"

#define MOST_CELLS 4

/* A cell's "when" has the seconds, and its value the total above the milliseconds. */
#define MS_BITS 10

static bool is_of(const struct pm_cell *cell, uint32_t id)
{
	return cell->kind == PM_CELL_FIRST_GROWTH && cell->id == id;
}

void pm_first_growth_add(struct pm_port *port, uint32_t id, uint64_t total, uint64_t growth,
			 int64_t wall_ms)
{
	uint64_t last_total = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		if (is_of(&port->cells->cell[i], id)) {
			last_total = port->cells->cell[i].value >> MS_BITS;
			count++;
		}
	}
	/* The cells tell the whole story up to the last of them, with no gap. */
	if (count < MOST_CELLS && last_total == total - growth && total <= UINT64_MAX >> MS_BITS)
		pm_cells_append(&port->cells,
				(struct pm_cell){ total << MS_BITS | (uint64_t)(wall_ms % 1000),
						  (uint32_t)(wall_ms / 1000), PM_CELL_FIRST_GROWTH,
						  (uint8_t)id });
}

void pm_first_growth_forget(struct pm_port *port, uint32_t id)
{
	while (pm_cells_find(port->cells, PM_CELL_FIRST_GROWTH, (uint8_t)id))
		pm_cells_set(&port->cells, PM_CELL_FIRST_GROWTH, (uint8_t)id, 0);
}

void pm_first_growth_replace(struct pm_port *port, const struct pm_port *from, uint32_t id)
{
	pm_first_growth_forget(port, id);
	for (uint32_t i = 0; i < pm_cells_count(from->cells); i++)
		if (is_of(&from->cells->cell[i], id) &&
		    !pm_cells_append(&port->cells, from->cells->cell[i]))
			return;
}

bool pm_first_growth_rewind(const struct pm_port *port, uint32_t id, int64_t wall_ms,
			    uint64_t *total)
{
	uint64_t then = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (!is_of(cell, id))
			continue;
		if (cell->when * INT64_C(1000) + (int64_t)(cell->value % PM_BIT(MS_BITS)) >
		    wall_ms) {
			*total = PM_MIN(*total, then);
			return true;
		}
		then = cell->value >> MS_BITS;
	}
	return then == *total;
}
