/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "past_events.h"

/* A row of the table "events" has so many numbers, and then so many texts. */
#define NUMBERS 8
#define TEXTS 8

bool past_event_insert(struct store *store, const struct pm_journal_entry *entry, int64_t time_ms)
{
	const struct pm_journal_port *near = &entry->end[0], *far = &entry->end[1];
	const char *texts[TEXTS] = { entry->event,	 entry->alert,	entry->severity,
				     entry->description, near->name,	near->node_type,
				     far->name,		 far->node_type };
	sqlite3_stmt *statement = STORE_QUERY(
		store, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		(int64_t)entry->seq, time_ms, entry->silenced, (int64_t)near->guid, near->number,
		(int64_t)far->guid, far->number, (int64_t)entry->value);

	for (int i = 0; i < TEXTS; i++)
		sqlite3_bind_text(statement, NUMBERS + 1 + i, texts[i], -1, SQLITE_STATIC);
	store_finish(store, statement);
	return !store->failed;
}

static const char *text_in(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, NUMBERS + column);
}

static struct pm_journal_port port_in(sqlite3_stmt *row, int end)
{
	return (struct pm_journal_port){ .guid = (uint64_t)sqlite3_column_int64(row, 3 + 2 * end),
					 .number = (uint8_t)sqlite3_column_int(row, 4 + 2 * end),
					 .name = text_in(row, 4 + 2 * end),
					 .node_type = text_in(row, 5 + 2 * end) };
}

void past_events_each(struct store *store, int64_t since_ms, int64_t until_ms, pm_entry_fn *visit,
		      void *context)
{
	sqlite3_stmt *row = STORE_QUERY(
		store,
		"SELECT * FROM events WHERE time_ms > ? AND time_ms <= ? ORDER BY time_ms, rowid",
		since_ms, until_ms);

	while (store_step(store, row)) {
		struct pm_journal_entry entry = {
			.seq = (uint64_t)sqlite3_column_int64(row, 0),
			.time_ms = (uint64_t)sqlite3_column_int64(row, 1),
			.silenced = sqlite3_column_int(row, 2),
			.value = (uint64_t)sqlite3_column_int64(row, 7),
			.event = text_in(row, 0),
			.alert = text_in(row, 1),
			.severity = text_in(row, 2),
			.description = text_in(row, 3),
			.end = { port_in(row, 0), port_in(row, 1) },
		};

		if (!entry.event || !entry.description)
			store_damaged(store, "an event has no text");
		else if (!visit(context, &entry))
			break;
	}
	sqlite3_finalize(row);
}
