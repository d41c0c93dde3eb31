/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/side_table.h"

#include <stdlib.h>
#include <string.h>

uint32_t pm_side_first(const struct pm_side_table *table, uint64_t guid)
{
	uint32_t low = 0, high = table->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct pm_side_row *row = pm_side_at(table, middle);

		if (row->guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool pm_side_append(struct pm_side_table *table, const void *row, uint32_t row_size)
{
	if (table->count == table->room) {
		uint32_t room = 2 * table->room + 1;
		void *rows = reallocarray(table->rows, room, row_size);

		if (!rows)
			return false;
		*table = (struct pm_side_table){ rows, table->count, room, row_size };
	}

	struct pm_side_row *copy = memcpy(pm_side_at(table, table->count), row, row_size);

	if (copy->text && !(copy->text = strdup(copy->text)))
		return false;
	table->count++;
	return true;
}

static void cut_to(struct pm_side_table *table, uint32_t count)
{
	while (table->count > count)
		free(((struct pm_side_row *)pm_side_at(table, --table->count))->text);
}

bool pm_side_append_all(struct pm_side_table *table, const struct pm_side_table *more)
{
	uint32_t before = table->count;

	for (uint32_t i = 0; i < more->count; i++) {
		if (!pm_side_append(table, pm_side_at(more, i), more->row_size)) {
			cut_to(table, before);
			return false;
		}
	}
	return true;
}

void pm_side_retain(struct pm_side_table *table,
		    bool (*keep)(const struct pm_side_row *row, const void *context),
		    const void *context)
{
	uint32_t count = table->count;

	table->count = 0;
	for (uint32_t i = 0; i < count; i++) {
		struct pm_side_row *row = pm_side_at(table, i);

		if (keep(row, context))
			memmove(pm_side_at(table, table->count++), row, table->row_size);
		else
			free(row->text);
	}
}

void pm_side_free(struct pm_side_table *table)
{
	cut_to(table, 0);
	free(table->rows);
	*table = (struct pm_side_table){ 0 };
}
