/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "past_routes.h"

#include <stdlib.h>

/* A difference is kept only while it is this much smaller than its base. */
#define LEAST_GAIN 4

#define LAST_ROW " FROM routes ORDER BY id DESC LIMIT 1"

uint64_t past_routes_version(struct store *store)
{
	return (uint64_t)STORE_RUN(store, "SELECT version" LAST_ROW);
}

static bool read_block(struct store *store, int64_t id, struct unpacker *block)
{
	sqlite3_stmt *row =
		STORE_QUERY(store, "SELECT block FROM routes WHERE id = ? AND block NOTNULL", id);
	bool found = store_step(store, row) && store_get_block(store, row, 0, block);

	sqlite3_finalize(row);
	return found;
}

static void add_difference(uint8_t *restrict bytes, const uint8_t *restrict other, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] ^= other[i];
}

/* False if the tables had better be stored whole. */
static bool pack_difference(struct store *store, int64_t base, struct route_tables tables,
			    struct bytes *block)
{
	struct unpacker old = { 0 };
	bool fits = read_block(store, base, &old) && old.plain.size == tables.size;

	/* Damage must not end the recording. */
	if (store->damaged)
		store->failed = store->damaged = false;
	if (fits)
		add_difference(old.plain.data, tables.bytes, tables.size);
	fits = fits && block_pack(block, old.plain.data, tables.size) &&
	       (int64_t)block->size * LEAST_GAIN <
		       STORE_RUN(store, "SELECT length(block) FROM routes WHERE id = ?", base);
	free(old.plain.data);
	return fits;
}

void past_routes_insert(struct store *store, int64_t time_ms, uint64_t version,
			struct route_tables tables)
{
	int64_t id = STORE_RUN(store, "SELECT id" LAST_ROW) + 1,
		base = STORE_RUN(store, "SELECT base" LAST_ROW);
	struct bytes block = { 0 };

	if (!tables.bytes || !pack_difference(store, base, tables, &block)) {
		free(block.data);
		block = (struct bytes){ 0 };
		base = id;
		store_has_memory(store,
				 !tables.bytes || block_pack(&block, tables.bytes, tables.size));
	}
	store_put_block(store,
			STORE_QUERY(store, "INSERT INTO routes VALUES (?, ?, ?, ?, ?)", id,
				    PM_MAX(time_ms, STORE_RUN(store, "SELECT time_ms" LAST_ROW)),
				    (int64_t)version, base),
			&block);
}

static int64_t in_force_at(struct store *store, int64_t time_ms)
{
	return STORE_RUN(store, "SELECT max(id) FROM routes WHERE time_ms <= ?", time_ms);
}

void past_routes_drop(struct store *store, int64_t time_ms)
{
	STORE_RUN(
		store,
		"DELETE FROM routes WHERE id < ?1 AND id != (SELECT base FROM routes WHERE id = ?1)",
		in_force_at(store, time_ms));
}

struct reader {
	struct unpacker base, difference;
	int64_t base_id;
};

static struct route_tables read_version(struct store *store, struct reader *reader, int64_t id,
					int64_t base)
{
	struct bytes *whole = &reader->base.plain, *changed = &reader->difference.plain;

	if (base != reader->base_id)
		reader->base_id = read_block(store, base, &reader->base) ? base : 0;
	if (!reader->base_id)
		return (struct route_tables){ 0 };
	if (id == base)
		return (struct route_tables){ whole->data, whole->size };
	if (!read_block(store, id, &reader->difference) || changed->size != whole->size)
		return (struct route_tables){ 0 };
	add_difference(changed->data, whole->data, whole->size);
	return (struct route_tables){ changed->data, changed->size };
}

void past_routes_each(struct store *store, int64_t since_ms, int64_t until_ms, routing_fn *visit,
		      void *context)
{
	struct routing routing = { .since_ms = since_ms };
	struct reader reader = { 0 };
	sqlite3_stmt *rows = NULL;

	if (STORE_RUN(store, "SELECT count(*) FROM sqlite_master WHERE name = 'routes'"))
		rows = STORE_QUERY(
			store,
			"SELECT id, base, time_ms FROM routes WHERE id >= ? AND time_ms < ? ORDER BY id",
			in_force_at(store, since_ms), PM_MAX(until_ms, since_ms + 1));
	while (rows && store_step(store, rows)) {
		routing.until_ms = store_duration(rows, 2);
		if (routing.until_ms > routing.since_ms) {
			visit(context, &routing);
			routing.since_ms = routing.until_ms;
		}
		routing.tables = read_version(store, &reader, sqlite3_column_int64(rows, 0),
					      sqlite3_column_int64(rows, 1));
	}
	routing.until_ms = until_ms;
	visit(context, &routing);
	sqlite3_finalize(rows);
	free(reader.base.plain.data);
	free(reader.difference.plain.data);
}
