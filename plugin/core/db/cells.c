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

	bool in_block = *cells && (*cells)->in_block;
	struct pm_cells *larger = realloc(in_block ? NULL : *cells, size_for(count + more));

	if (!larger)
		return false;
	if (in_block)
		memcpy(larger, *cells, size_for(count));
	if (!count)
		larger->kinds = 0;
	larger->count = (uint16_t)count;
	larger->room = (uint16_t)(count + more);
	larger->in_block = false;
	*cells = larger;
	return true;
}

bool pm_cells_append(struct pm_cells **cells, struct pm_cell cell)
{
	if (!pm_cells_reserve(cells, 1))
		return false;
	(*cells)->cell[(*cells)->count++] = cell;
	(*cells)->kinds |= PM_CELL_BIT(cell.kind);
	return true;
}

bool pm_cells_set(struct pm_cells **cells, uint8_t kind, uint8_t id, uint64_t value)
{
	struct pm_cell *cell = pm_cells_find(*cells, kind, id);

	if (!cell)
		return !value ||
		       pm_cells_append(cells,
				       (struct pm_cell){ .value = value, .kind = kind, .id = id });
	cell->value = value;
	if (!value) {
		struct pm_cell *last = &(*cells)->cell[--(*cells)->count];

		memmove(cell, cell + 1, (size_t)(last - cell) * sizeof(*cell));
	}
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

/* Most calls drop nothing, and then write nothing. */
void pm_cells_drop(struct pm_cells *cells, pm_set kinds, uint32_t until)
{
	uint32_t count = pm_cells_count(cells), kept = 0;

	while (kept < count && !is_dropped(&cells->cell[kept], kinds, until))
		kept++;
	if (kept == count)
		return;
	for (uint32_t i = kept + 1; i < count; i++)
		if (!is_dropped(&cells->cell[i], kinds, until))
			cells->cell[kept++] = cells->cell[i];
	cells->count = (uint16_t)kept;
}

void pm_cells_free(struct pm_cells *cells)
{
	if (cells && !cells->in_block)
		free(cells);
}

void pm_cells_trim(struct pm_cells **cells)
{
	if (*cells && !(*cells)->count) {
		pm_cells_free(*cells);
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
	(*copy)->room = (uint16_t)count;
	(*copy)->in_block = false;
	return true;
}

size_t pm_cells_bytes(const struct pm_cells *cells)
{
	return cells ? size_for(cells->room) : 0;
}

void *pm_cells_block(size_t lists, size_t cells)
{
	return malloc((lists + 1) * sizeof(struct pm_cells) + cells * sizeof(struct pm_cell));
}

struct pm_cells *pm_cells_settle(void **next)
{
	struct pm_cells *cells = *next;

	if (!cells->count)
		return NULL;
	cells->kinds = 0;
	for (uint32_t i = 0; i < cells->count; i++)
		cells->kinds |= PM_CELL_BIT(cells->cell[i].kind);
	cells->room = cells->count;
	cells->in_block = true;
	*next = cells->cell + cells->count;
	return cells;
}

struct pm_cells *pm_cells_place(void **next, const struct pm_cells *cells)
{
	if (!cells)
		return NULL;
	memcpy(*next, cells, size_for(cells->count));
	return pm_cells_settle(next);
}
