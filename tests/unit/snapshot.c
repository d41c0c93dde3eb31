/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "unit.h"

#include <errno.h>

#include "osmperfmgr/db/clear_counters.h"
#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/db/snapshot.h"

/* Written by release 1.0.0. It must open whole in every later one, so it never changes. */
#define VERSION_1 "tests/unit/version-1.state"

static struct pm_db *decode(char *bytes, size_t size, struct pm_error *error)
{
	FILE *in = fmemopen(bytes, size, "r");
	struct pm_db *db = pm_snapshot_read(in, error);
	int cause = errno;

	fclose(in);
	errno = cause;
	return db;
}

static char *encode(const struct pm_db *db, size_t *size)
{
	char *bytes = NULL;
	FILE *out = open_memstream(&bytes, size);

	ck_assert(pm_snapshot_write(out, db));
	fclose(out);
	return bytes;
}

START_TEST(version_1_opens_whole)
{
	struct pm_error error;
	size_t size;
	char *bytes = read_source_file(VERSION_1, &size);
	struct pm_db *saved = decode(bytes, size, &error), *db = pm_db_create();

	ck_assert_msg(saved, "%s", error.text);
	ck_assert_uint_eq(saved->stat[PM_STAT_PORT_GUID], UINT64_C(0x0002c90300000011));
	ck_assert(pm_inherit(db, saved, FIXTURE_NOW_MS, false));
	ck_assert_uint_eq(db->node_count, 7);

	struct pm_port_view faulty = view_of(db, "leaf1", 3);

	ck_assert_uint_eq(faulty.total[PM_SYMBOL_ERR], 60100);
	ck_assert_uint_eq(faulty.recent[PM_SYMBOL_ERR], 60100);
	ck_assert_uint_eq(pm_cells_get(faulty.port->cells, PM_CELL_BASELINE, PM_SYMBOL_ERR), 100);
	ck_assert_uint_eq(faulty.total[PM_RCV_ERR], 9);
	ck_assert_uint_eq(faulty.lower_bound, 0);
	ck_assert_str_eq(faulty.peer_name, "spine1");
	ck_assert_uint_eq(faulty.port->link.speed, PM_EDR);
	ck_assert_uint_eq(view_of(db, "host3", 1).lower_bound, PM_BIT(PM_LINK_DOWNED));
	ck_assert_uint_eq(view_of(db, "leaf2", 4).total[PM_XMIT_DATA], 25000000000);
	ck_assert_uint_eq(view_of(db, "host2", 1).total[PM_XMIT_DISCARDS], 7);
	ck_assert(view_of(db, "host2", 1).node->flags & PM_NODE_ABSENT);
	pm_db_destroy(db);
	free(bytes);
}
END_TEST

START_TEST(every_cut_and_every_changed_byte_is_refused)
{
	struct pm_error error;
	uint64_t seed = 3;
	size_t size;
	char *bytes = read_source_file(VERSION_1, &size);

	for (size_t at = 0; at < size; at++) {
		char flip = (char)(1 << below(&seed, 7));

		ck_assert(!decode(bytes, at, &error) && errno == EBADMSG);
		ck_assert_str_eq(error.text, "it is truncated");
		bytes[at] = (char)(bytes[at] ^ flip);
		ck_assert(!decode(bytes, size, &error) && errno == EBADMSG);
		bytes[at] = (char)(bytes[at] ^ flip);
	}
	ck_assert(!decode(bytes, size + 1, &error));
	bytes[8] = PM_SNAPSHOT_VERSION + 1;
	ck_assert(!decode(bytes, size, &error));
	ck_assert_ptr_nonnull(strstr(error.text, "newer"));
	free(bytes);
}
END_TEST

/* Large enough that records straddle the stream's buffer. */
START_TEST(any_db_reads_back)
{
	struct pm_db *db = fixture_create((struct tree){ .leaves = 40, .spines = 8, .hosts = 20 });
	struct pm_error error;
	uint64_t seed = 4;
	size_t size, size_again;

	for (uint32_t i = 0; i < 3000; i++)
		fixture_add_recent(db, &db->ports[below(&seed, db->port_count)],
				   (uint8_t)below(&seed, PM_QP1_DROPPED + 1), seed >> 8);
	/* That keeps the traffic counts in an array, of which the format knows nothing. */
	for (uint32_t i = 0; _i && i < db->port_count; i++)
		PM_FOR_EACH_BIT(id, PM_TRAFFIC_SET)
			fixture_add(&db->ports[i], (uint8_t)id, below(&seed, 5));
	ck_assert(!_i || (pm_db_reset(db, FIXTURE_NOW_MS) && db->carried_traffic));

	char *bytes = encode(db, &size);
	struct pm_db *back = decode(bytes, size, &error);

	ck_assert_msg(back, "%s", error.text);
	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_ledger ours, theirs;

		pm_ledger_load(&ours, db, &db->ports[i]);
		pm_ledger_load(&theirs, back, &back->ports[i]);
		ck_assert_mem_eq(&ours, &theirs, sizeof(ours));
	}

	char *again = encode(back, &size_again);

	ck_assert_uint_eq(size, size_again);
	ck_assert(!memcmp(bytes, again, size));
	free(again);
	free(bytes);
	pm_db_destroy(back);
	pm_db_destroy(db);
}
END_TEST

void add_snapshot_tests(TCase *tests)
{
	tcase_add_test(tests, version_1_opens_whole);
	tcase_add_test(tests, every_cut_and_every_changed_byte_is_refused);
	tcase_add_loop_test(tests, any_db_reads_back, 0, 2);
}
