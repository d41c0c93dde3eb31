/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "samples.h"

static int64_t time_in(sqlite3_stmt *row, int column)
{
	return PM_MAX(store_duration(row, column), 0);
}

struct sample sample_of_row(sqlite3_stmt *row)
{
	return (struct sample){ .id = time_in(row, 0),
				.time_ms = time_in(row, 1),
				.previous_ms = time_in(row, 2),
				.period_ms = time_in(row, 3),
				.flags = (uint32_t)sqlite3_column_int64(row, 4),
				.manager = (uint64_t)sqlite3_column_int64(row, 5),
				.sweeps = (uint64_t)sqlite3_column_int64(row, 6),
				.edition = (uint64_t)sqlite3_column_int64(row, 7) };
}

static struct sample find(struct store *store, const char *query, int64_t number)
{
	sqlite3_stmt *row = STORE_QUERY(store, query, number);
	struct sample sample = store_step(store, row) ? sample_of_row(row) : (struct sample){ 0 };

	sqlite3_finalize(row);
	return sample;
}

#define SELECT "SELECT " SAMPLE_COLUMNS " FROM samples WHERE "

struct sample sample_until(struct store *store, int64_t time_ms)
{
	return find(store, SELECT "time_ms <= ? ORDER BY time_ms DESC, id DESC LIMIT 1", time_ms);
}

struct sample sample_after(struct store *store, int64_t time_ms)
{
	return find(store, SELECT "time_ms > ? ORDER BY time_ms, id LIMIT 1", time_ms);
}

struct sample keyframe_until(struct store *store, int64_t id)
{
	return find(store, SELECT "flags & 1 AND id <= ? ORDER BY id DESC LIMIT 1", id);
}

void sample_insert(struct store *store, const struct sample *sample, struct bytes *facts)
{
	store_put_block(store,
			STORE_QUERY(store, "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
				    sample->id, sample->time_ms, sample->previous_ms,
				    sample->period_ms, sample->flags, (int64_t)sample->manager,
				    (int64_t)sample->sweeps, (int64_t)sample->edition),
			facts);
}
