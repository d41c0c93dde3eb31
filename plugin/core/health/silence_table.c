/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/silence_table.h"

#include <stdlib.h>

struct pm_silence_record *pm_silence_next(const struct pm_db *db, const struct pm_node *node,
					  const struct pm_silence_record *record)
{
	struct pm_silence_record *all = db->silences.rows;
	size_t at = record ? (size_t)(record - all) + 1 : pm_side_first(&db->silences, node->guid);

	return at < db->silences.count && all[at].row.guid == node->guid ? &all[at] : NULL;
}

static int32_t place_and_alert(const struct pm_silence_record *record)
{
	return !record->of_node << 16 | record->number << 8 | record->alert;
}

static int by_place_then_newest(const void *left, const void *right)
{
	const struct pm_silence_record *a = left, *b = right;

	if (a->row.guid != b->row.guid)
		return a->row.guid < b->row.guid ? -1 : 1;
	if (place_and_alert(a) != place_and_alert(b))
		return place_and_alert(a) - place_and_alert(b);
	if (a->serial != b->serial)
		return a->serial > b->serial ? -1 : 1;
	return a->ended - b->ended;
}

static bool is_first_of_its_kind(const struct pm_side_row *row, const void *context)
{
	const struct pm_side_table *kept = context;
	const struct pm_silence_record *last =
		kept->count ? pm_side_at(kept, kept->count - 1) : NULL;

	return !last || last->row.guid != row->guid ||
	       place_and_alert(last) != place_and_alert((const struct pm_silence_record *)row);
}

void pm_silences_sort(struct pm_db *db)
{
	struct pm_side_table *table = &db->silences;

	if (table->count)
		qsort(table->rows, table->count, table->row_size, by_place_then_newest);
	pm_side_retain(table, is_first_of_its_kind, table);
}

bool pm_silences_merge(struct pm_db *db, const struct pm_side_table *more)
{
	if (!pm_side_append_all(&db->silences, more))
		return false;
	pm_silences_sort(db);
	return true;
}

bool pm_node_has_silence(const struct pm_db *db, const struct pm_node *node, int64_t wall_ms)
{
	PM_FOR_EACH_SILENCE(record, db, node)
		if (pm_silence_holds(record, wall_ms))
			return true;
	return false;
}
