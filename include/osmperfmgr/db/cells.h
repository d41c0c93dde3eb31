/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What is rare about a port: errors, marks, history. A healthy port has no cells and pays one
 * pointer. A cell that is absent reads as 0, and one set to 0 is removed.
 */
#ifndef OSMPERFMGR_DB_CELLS_H
#define OSMPERFMGR_DB_CELLS_H

#include "osmperfmgr/util/base.h"

/* These numbers are in state files; docs/formats.md says what each holds. */
enum pm_cell_kind {
	PM_CELL_BASELINE = 1,	/* per error counter: its last reading */
	PM_CELL_CARRIED,	/* per counter: total minus baseline, modulo 2^64 */
	PM_CELL_LOWER_BOUND,	/* counter set */
	PM_CELL_CLEAR_SENT,	/* counter set: our Set may have run since the baseline */
	PM_CELL_CLEAR_WANTED,	/* counter set: our Set follows the next save */
	PM_CELL_CLEAR_TRIES,	/* per counter: Sets with no effect; "when" is reads to skip */
	PM_CELL_RECENT,		/* per counter and time slice: growth; "when" is in wall seconds */
	PM_CELL_DETAIL,		/* per detail, counted from the first: its last reading */
	PM_CELL_ALERTS,		/* alert set: id 0 is active, id 1 is what the log last said */
	PM_CELL_REDIRECT,	/* see redirect.h */
	PM_CELL_GUID_HIGH,	/* the upper half of port GUID xor node GUID */
	PM_CELL_MERGE,		/* counter sets, only in an inherited DB: see inherit.c */
	PM_CELL_CLEAR_UNBOOKED, /* counter set: our Set followed a reading that is not yet booked */
	PM_CELL_CLEAR_FREELY = 15, /* counter set: our Sets of these need no save first */
	PM_CELL_READ, /* counter set: those of optional attributes that have been read */
	/* 20 to 23 are only in snapshots: see state/silence_snapshot.c. */
	PM_CELL_CLEARED = 24, /* see last_clear.c */
};

/* Earlier editions wrote these kinds. They hold no total, and are dropped when a file is merged. */
#define PM_RETIRED_CELLS (PM_BIT(14) | PM_BIT(17) | PM_BIT(18) | PM_BIT(19) | PM_BIT(25))

/* From this kind on, "when" is 0 or a time in wall seconds, and follows a step of the clock. */
#define PM_FIRST_TIMED_CELL 20

#define PM_MAX_CELLS 1024

struct pm_cell {
	uint64_t value;
	uint32_t when;
	uint8_t kind;
	uint8_t id;
};

struct pm_cells {
	uint32_t count, room;
	struct pm_cell cell[];
};

static inline uint32_t pm_cells_count(const struct pm_cells *cells)
{
	return cells ? cells->count : 0;
}

/* The newest such cell, or NULL. */
static inline struct pm_cell *pm_cells_find(const struct pm_cells *cells, uint8_t kind, uint8_t id)
{
	for (uint32_t i = cells ? cells->count : 0; i--;)
		if (cells->cell[i].kind == kind && cells->cell[i].id == id)
			return (struct pm_cell *)&cells->cell[i];
	return NULL;
}

static inline uint64_t pm_cells_get(const struct pm_cells *cells, uint8_t kind, uint8_t id)
{
	const struct pm_cell *cell = pm_cells_find(cells, kind, id);

	return cell ? cell->value : 0;
}

/* The ids of the cells of this kind, as far as a set can hold them. */
static inline pm_set pm_cells_ids(const struct pm_cells *cells, uint8_t kind)
{
	pm_set ids = 0;

	for (uint32_t i = cells ? cells->count : 0; i--;)
		if (cells->cell[i].kind == kind && cells->cell[i].id < PM_SET_SIZE)
			ids |= PM_BIT(cells->cell[i].id);
	return ids;
}

/* After this succeeds, adding that many cells cannot fail. */
bool pm_cells_reserve(struct pm_cells **cells, uint32_t more);
bool pm_cells_append(struct pm_cells **cells, struct pm_cell cell);
bool pm_cells_set(struct pm_cells **cells, uint8_t kind, uint8_t id, uint64_t value);

void pm_cells_remove(struct pm_cells *cells, struct pm_cell *cell);

/* For a cell that holds a set. */
bool pm_cells_include(struct pm_cells **cells, uint8_t kind, uint8_t id, pm_set more);

/* Removes the cells of these kinds whose "when" is at most "until". */
void pm_cells_drop(struct pm_cells *cells, pm_set kinds, uint32_t until);

/* Gives back the memory of a list that has become empty. */
void pm_cells_trim(struct pm_cells **cells);

bool pm_cells_copy(struct pm_cells **copy, const struct pm_cells *cells);
size_t pm_cells_bytes(const struct pm_cells *cells);

#endif
