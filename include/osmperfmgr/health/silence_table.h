/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How silences are kept: one record for each port or node that was named, and each alert. */
#ifndef OSMPERFMGR_HEALTH_SILENCE_TABLE_H
#define OSMPERFMGR_HEALTH_SILENCE_TABLE_H

#include "osmperfmgr/db/db.h"

/* In place of an alert. */
#define PM_EVERY_ALERT 255

/* In bytes. */
#define PM_REASON_MAX 200

/* One that has ended stays, without its reason, to outrank older copies in other state files. */
struct pm_silence_record {
	struct pm_side_row row; /* its text is the reason, and its time the end, or 0 for never */
	/*
	 * The time of the command in ms, or one more than the last if that is more. So no clock can
	 * reorder two commands, if the second knew of the first.
	 */
	uint64_t serial;
	uint8_t number; /* of the port; 0 for a whole node */
	uint8_t alert;	/* enum pm_alert, or PM_EVERY_ALERT */
	bool of_node;
	bool ended;
};

static inline bool pm_silence_holds(const struct pm_silence_record *record, int64_t wall_ms)
{
	return !record->ended &&
	       (!record->row.when_s || record->row.when_s * INT64_C(1000) > wall_ms);
}

/* The node's record after this one, or its first for NULL. NULL at the end. */
struct pm_silence_record *pm_silence_next(const struct pm_db *db, const struct pm_node *node,
					  const struct pm_silence_record *record);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_FOR_EACH_SILENCE(record, db, node) \
	for (struct pm_silence_record *record = NULL; (record = pm_silence_next(db, node, record));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* After records have been appended: sorts them, and keeps the newest for each place and alert. */
void pm_silences_sort(struct pm_db *db);

/* Appends and sorts. If memory is short, nothing changes. */
bool pm_silences_merge(struct pm_db *db, const struct pm_side_table *more);

bool pm_node_has_silence(const struct pm_db *db, const struct pm_node *node, int64_t wall_ms);

#endif
