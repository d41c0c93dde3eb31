/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/cells.h"

#include <stdlib.h>
#include <string.h>

static size_t size_for(uint32_t count)
{
	return sizeof(struct pm_cells) + count * sizeof(struct pm_cell);
}

bool pm_cells_reserve(struct pm_cells **cells, uint32_t more)
{
	uint32_t count = pm_cells_count(*cells);

	if (*cells ? count + more <= (*cells)->room : !more)
		return true;
	if (count + more > PM_MAX_CELLS)
		return false;

	struct pm_cells *larger = realloc(*cells, size_for(count + more));

	if (!larger)
		return false;
	larger->count = count;
	larger->room = count + more;
	*cells = larger;
	return true;
}

bool pm_cells_append(struct pm_cells **cells, struct pm_cell cell)
{
	if (!pm_cells_reserve(cells, 1))
		return false;
	(*cells)->cell[(*cells)->count++] = cell;
	return true;
}

void pm_cells_remove(struct pm_cells *cells, struct pm_cell *cell)
{
	const struct pm_cell *last = &cells->cell[--cells->count];

	memmove(cell, cell + 1, (size_t)(last - cell) * sizeof(*cell));
}

bool pm_cells_set(struct pm_cells **cells, uint8_t kind, uint8_t id, uint64_t value)
{
	struct pm_cell *cell = pm_cells_find(*cells, kind, id);

	if (!cell)
		return !value ||
		       pm_cells_append(cells,
				       (struct pm_cell){ .value = value, .kind = kind, .id = id });
	cell->value = value;
	if (!value)
		pm_cells_remove(*cells, cell);
	return true;
}

bool pm_cells_include(struct pm_cells **cells, uint8_t kind, uint8_t id, pm_set more)
{
	return pm_cells_set(cells, kind, id, pm_cells_get(*cells, kind, id) | more);
}

static bool is_dropped(const struct pm_cell *cell, pm_set kinds, uint32_t until)
{
	return cell->kind < PM_SET_SIZE && kinds & PM_BIT(cell->kind) && cell->when <= until;
}

void pm_cells_drop(struct pm_cells *cells, pm_set kinds, uint32_t until)
{
	uint32_t kept = 0;

	if (!cells)
		return;
	for (uint32_t i = 0; i < cells->count; i++)
		if (!is_dropped(&cells->cell[i], kinds, until))
			cells->cell[kept++] = cells->cell[i];
	cells->count = kept;
}

void pm_cells_trim(struct pm_cells **cells)
{
	if (*cells && !(*cells)->count) {
		free(*cells);
		*cells = NULL;
	}
}

bool pm_cells_copy(struct pm_cells **copy, const struct pm_cells *cells)
{
	uint32_t count = pm_cells_count(cells);

	*copy = count ? malloc(size_for(count)) : NULL;
	if (!*copy)
		return !count;
	memcpy(*copy, cells, size_for(count));
	(*copy)->room = count;
	return true;
}

size_t pm_cells_bytes(const struct pm_cells *cells)
{
	return cells ? size_for(cells->room) : 0;
}
