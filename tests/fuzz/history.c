/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The history's blocks, and all that is done with the span that they describe. */
#include <string.h>
#include <unistd.h>

#include "../../cli/history/recorder.h"
#include "../../cli/history/series.h"
#include "../../cli/history/span_db.h"
#include "../../cli/routes/paths.h"
#include "../support/fixture.h"
#include "osmperfmgr/ib/route_tables.h"
#include "target.h"

#define TREE ((struct tree){ .leaves = 2, .spines = 2, .hosts = 2 })

static char folder[] = "/tmp/osmperf-XXXXXX", path[64];
static struct recorder recorder;

static void clean_up(void)
{
	static const char *const suffixes[] = { "", "-wal", "-shm" };
	char file[sizeof(path) + 4];

	recorder_close(&recorder);
	for (size_t i = 0; i < PM_ARRAY_SIZE(suffixes); i++) {
		snprintf(file, sizeof(file), "%s%s", path, suffixes[i]);
		unlink(file);
	}
	rmdir(folder);
}

/* Three samples, of which the first two have a summary. */
static void record(void)
{
	struct pm_db *db = fixture_create(TREE);
	struct pm_error error;

	REQUIRE(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/history.db", folder);
	REQUIRE(recorder_open(&recorder, path, (struct limits){ INT32_MAX, INT32_MAX }, 1, &error));
	atexit(clean_up);
	for (uint32_t i = 0; i < 3; i++) {
		db->stat[PM_STAT_TAKEN_MS] += i == 2 ? SUMMARY_MS : 0;
		fixture_advance(db, TREE);
		REQUIRE(recorder_add(&recorder, pm_db_copy(db), FIXTURE_NOW_MS, &error));
	}
	pm_db_destroy(db);
}

/* With a checksum that is right, since no fuzzer finds one. */
static void put(const char *statement, const uint8_t *data, size_t size)
{
	struct packer packer;
	struct bytes block;

	packer_begin(&packer, Z_RLE);
	for (size_t i = 0; i < size; i++)
		pack_byte(&packer, data[i]);
	REQUIRE(packer_end(&packer, &block));
	store_put_block(&recorder.store, STORE_QUERY(&recorder.store, statement, 0), &block);
}

/* The input as an encoding of tables, and then as every switch's table. */
static void trace(const struct pm_db *db, const uint8_t *data, size_t size)
{
	static struct pm_route_slice slice;
	bool *chosen = malloc(db->port_count + 1);
	char *bytes = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&bytes, &length);
	struct paths paths;

	REQUIRE(out && chosen && paths_open(&paths, db));
	paths_join(&paths, memset(chosen, true, db->port_count), false);
	REQUIRE(paths_trace(&paths, (struct route_tables){ 0 }, paths.use));
	REQUIRE(paths_trace(&paths, (struct route_tables){ (uint8_t *)data, size }, paths.use));
	slice.size = 0;
	for (uint32_t i = 0; i < db->node_count && i < size; i++)
		pm_route_slice_add(&slice, (struct pm_route_table){ db->nodes[i].guid, data + i,
								    (uint32_t)(size - i) });
	pm_route_tables_begin(out);
	fwrite(slice.bytes, 1, slice.size, out);
	pm_route_tables_end(out);
	REQUIRE(!fclose(out) && pm_route_tables_are_whole((uint8_t *)bytes, length));
	REQUIRE(paths_trace(&paths, (struct route_tables){ (uint8_t *)bytes, length }, paths.use));
	paths_free(&paths);
	free(bytes);
	free(chosen);
}

static void present(const struct pm_db *db, const struct coverage *coverage)
{
	struct pm_port_view view;
	struct series series;

	fuzz_present(db);
	pm_port_view(&view, db, db->nodes, db->ports);
	series_read(&series, &recorder.store, coverage, SUMMARY_MS, &view, 1);
	series_free(&series);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const statements[] = {
		"UPDATE samples SET facts = ? WHERE id = 3",
		"UPDATE loads SET block = ? WHERE sample = 3",
		"UPDATE summaries SET block = ?",
	};
	struct store *store = &recorder.store;
	struct unpacker raw = { 0 };
	struct coverage coverage;

	if (!*path)
		record();
	unpacker_begin(&raw, data, size);
	free(raw.plain.data);
	if (!size)
		return 0;
	STORE_RUN(store, "BEGIN");
	put(statements[*data % PM_ARRAY_SIZE(statements)], data + 1, size - 1);
	REQUIRE(coverage_find(&coverage, store, 0, recorder.last.time_ms, fuzz_sink()));

	struct pm_db *db = span_db(store, &coverage, fuzz_sink());

	REQUIRE(db || store->damaged);
	if (db) {
		present(db, &coverage);
		trace(db, data, size);
	}
	pm_db_destroy(db);
	store->failed = store->damaged = false;
	STORE_RUN(store, "ROLLBACK");
	return 0;
}
