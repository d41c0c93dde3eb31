/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The snapshot reader, and all that is done with what it accepts. */
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/state/clear_counters.h"
#include "osmperfmgr/state/inherit.h"
#include "osmperfmgr/state/snapshot.h"
#include "sweeping.h"

#define TRAILER_SIZE 4

/* With a checksum that is right, since no fuzzer finds one. */
static struct pm_db *read_mended(const uint8_t *data, size_t size)
{
	uint8_t *mended = malloc(size + 1);
	struct pm_error error = { "" };

	REQUIRE(mended);
	memcpy(mended, data, size);
	if (size >= TRAILER_SIZE) {
		uint32_t crc = htole32((uint32_t)crc32(0, data, (uInt)(size - TRAILER_SIZE)));

		memcpy(mended + size - TRAILER_SIZE, &crc, sizeof(crc));
	}

	FILE *in = fuzz_stream(mended, size);
	struct pm_db *db = pm_snapshot_read(in, &error);

	REQUIRE(db || (errno == EBADMSG && *error.text));
	fclose(in);
	free(mended);
	return db;
}

/* A restart inherits before its first sweep, and a failover after. */
static void inherit(const struct pm_db *saved, bool failover)
{
	struct pm_db *db = pm_db_create();

	if (failover)
		fuzz_sweep(db, NULL, 0);
	REQUIRE(pm_inherit(db, pm_db_copy(saved), FUZZ_WALL_MS, false));
	fuzz_sweep(db, NULL, 0);
	fuzz_present(db);
	pm_forget_expired(db, FUZZ_WALL_MS, (struct pm_time){ 0 }, NULL);
	pm_db_reset(db, FUZZ_WALL_MS);
	pm_db_destroy(db);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pm_db *db = read_mended(data, size);

	if (db) {
		fuzz_present(db);
		inherit(db, false);
		inherit(db, true);
	}
	pm_db_destroy(db);
	return 0;
}
