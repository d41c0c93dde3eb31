/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Typed rows about nodes, which the DB carries for other folders. They are sorted by GUID. */
#ifndef OSMPERFMGR_DB_SIDE_TABLE_H
#define OSMPERFMGR_DB_SIDE_TABLE_H

#include "osmperfmgr/util/base.h"

/* The first member of each row: what the DB needs to copy it, redate it and drop it. */
struct pm_side_row {
	uint64_t guid;	 /* the row goes when this node does */
	char *text;	 /* owned by the table; may be NULL */
	uint32_t when_s; /* 0, or a wall-clock time, which follows a step of the clock */
	bool inherited;	 /* "when_s" was set before our start: see struct pm_downtime */
};

/* All zeros is an empty one. */
struct pm_side_table {
	void *rows;
	uint32_t count, room, row_size;
};

static inline void *pm_side_at(const struct pm_side_table *table, uint32_t index)
{
	return (char *)table->rows + (size_t)index * table->row_size;
}

/* The index of the first row whose GUID is not below this one. */
uint32_t pm_side_first(const struct pm_side_table *table, uint64_t guid);

/* These add at the end, so the caller sorts. If memory is short they add nothing. */
bool pm_side_append(struct pm_side_table *table, const void *row, uint32_t row_size);
bool pm_side_append_all(struct pm_side_table *table, const struct pm_side_table *more);

/* While "keep" runs, the table holds just the rows that have been kept so far. */
void pm_side_retain(struct pm_side_table *table,
		    bool (*keep)(const struct pm_side_row *row, const void *context),
		    const void *context);
void pm_side_free(struct pm_side_table *table);

#endif
