/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include <errno.h>
#include <math.h>

#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/report/cable_table.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/state/clear_counters.h"
#include "osmperfmgr/state/inherit.h"
#include "osmperfmgr/state/snapshot.h"

/* Written by release 1.0.0. It must open whole in every later one, so it never changes. */
#define VERSION_1 "tests/unit/state/version-1.state"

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

	ck_assert(pm_snapshot_write(out, db) && !fclose(out));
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

/* Later releases have more figures, so those and the checksum differ. */
START_TEST(the_records_of_version_1_are_written_as_they_were)
{
	const size_t header = 32, checksum = 4;
	struct pm_error error;
	size_t size, size_again;
	char *bytes = read_source_file(VERSION_1, &size);
	struct pm_db *db = decode(bytes, size, &error);
	char *again = encode(db, &size_again);
	size_t records = size_again - header - sizeof(db->stat) - checksum;

	ck_assert_uint_gt(records, size / 2);
	ck_assert_mem_eq(again + size_again - checksum - records, bytes + size - checksum - records,
			 records);
	pm_db_destroy(db);
	free(again);
	free(bytes);
}
END_TEST

START_TEST(a_larger_total_is_inherited_with_its_mark)
{
	const struct tree tree = { .leaves = 1, .spines = 1, .hosts = 1 };
	struct pm_db *db = fixture_create(tree), *saved = fixture_create(tree);
	struct pm_port *ours = fixture_port(db, "leaf1", 1);
	struct pm_port *theirs = fixture_port(saved, "leaf1", 1);

	ours->flags = theirs->flags = PM_PORT_LINKED | PM_PORT_WIDE_ERRORS | PM_PORT_WIDE_DATA;
	fixture_add(ours, PM_BUFFER_OVERRUN, 14 + _i);
	fixture_add(theirs, PM_BUFFER_OVERRUN, 56);
	pm_cells_set(&theirs->cells, PM_CELL_CARRIED, PM_BUFFER_OVERRUN, (uint64_t)-3);
	pm_port_mark(theirs, PM_BIT(PM_BUFFER_OVERRUN));
	ck_assert(pm_inherit(db, saved, FIXTURE_NOW_MS, false));
	pm_inherit_settle(db);

	struct pm_port_view view = view_of(db, "leaf1", 1);

	ck_assert_uint_eq(view.total[PM_BUFFER_OVERRUN], 53);
	ck_assert_uint_eq(view.lower_bound, PM_BIT(PM_BUFFER_OVERRUN));
	pm_db_destroy(db);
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

static void assert_same_ledgers(const struct pm_db *db, const struct pm_db *back)
{
	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_ledger ours, theirs;

		pm_ledger_load(&ours, db, &db->ports[i]);
		pm_ledger_load(&theirs, back, &back->ports[i]);
		ck_assert_mem_eq(&ours, &theirs, sizeof(ours));
	}
}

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
	assert_same_ledgers(db, back);

	char *again = encode(back, &size_again);

	ck_assert_uint_eq(size, size_again);
	ck_assert(!memcmp(bytes, again, size));
	free(again);
	free(bytes);
	pm_db_destroy(back);
	pm_db_destroy(db);
}
END_TEST

/* Gives about one port in "odds" a rate and totals, some of them past 48 bits. */
static void give_fec(struct pm_db *db, uint32_t odds, uint64_t *seed)
{
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		struct pm_ber ber = { .raw = ldexp(1 + below(seed, 999),
						   -20 - (int)below(seed, 20)) };
		struct pm_ledger ledger;

		if (below(seed, odds))
			continue;
		port->link.speed = (uint8_t)(PM_EDR + below(seed, 3));
		pm_ledger_load(&ledger, db, port);
		PM_FOR_EACH_BIT(id, PM_FEC_SET) {
			ledger.baseline[id] = below(seed, 3);
			ledger.carried[id] = (uint64_t)below(seed, 2) << below(seed, 64);
		}
		ck_assert(pm_port_set_ber(db, port, ber) &&
			  pm_ledger_store(&ledger, db, port, PM_FEC_SET));
	}
}

/* Whether it has a place for each port or not. */
START_TEST(the_array_of_fec_records_reads_back)
{
	struct pm_db *db = fixture_create((struct tree){ .leaves = 40, .spines = 8, .hosts = 20 });
	uint64_t seed = (uint64_t)_i;
	struct pm_error error;
	size_t size;

	give_fec(db, 1 + _i / 2, &seed);
	if (_i % 2)
		pm_fec_trim(db);

	char *bytes = encode(db, &size);
	struct pm_db *back = decode(bytes, size, &error);

	ck_assert_msg(back, "%s", error.text);
	assert_same_ledgers(db, back);
	for (uint32_t i = 0; i < db->port_count; i++)
		ck_assert(pm_port_ber(db, &db->ports[i]).raw ==
			  pm_port_ber(back, &back->ports[i]).raw);
	free(bytes);
	pm_db_destroy(back);
	pm_db_destroy(db);
}
END_TEST

static int compare_levels(const void *left, const void *right)
{
	return *(const uint16_t *)left - *(const uint16_t *)right;
}

/* The lower of the middle two, and none for fewer than three ports. */
static uint16_t median_by_sorting(const struct pm_db *db, uint32_t speed)
{
	uint16_t *levels = calloc(db->port_count, sizeof(*levels)), median;
	uint32_t count = 0;

	for (const struct pm_port *port = db->ports; port != db->ports + db->port_count; port++)
		if (port->link.speed == speed && pm_port_ber(db, port).raw >= 0)
			levels[count++] = pm_ber_level(pm_port_ber(db, port).raw);
	qsort(levels, count, sizeof(*levels), compare_levels);
	median = count < 3 ? 0 : levels[(count - 1) / 2];
	free(levels);
	return median;
}

START_TEST(a_reader_finds_the_median_rate_of_each_speed)
{
	struct pm_db *db = fixture_create((struct tree){ .leaves = 10, .spines = 4, .hosts = 8 });
	uint64_t seed = (uint64_t)_i;
	struct pm_error error;
	size_t size;

	give_fec(db, 1 + 2 * _i, &seed);

	char *bytes = encode(db, &size);
	struct pm_db *back = decode(bytes, size, &error);

	for (uint32_t speed = 0; speed < PM_SPEEDS; speed++)
		ck_assert_uint_eq(back->median_ber[speed], median_by_sorting(db, speed));
	ck_assert(_i || back->median_ber[PM_EDR]);
	free(bytes);
	pm_db_destroy(back);
	pm_db_destroy(db);
}
END_TEST

START_TEST(inheriting_takes_room_only_for_ports_with_fec)
{
	struct pm_db *saved = fixture_create(SMALL_TREE), *db = pm_db_create();
	struct pm_fec *fec = pm_fec_add(saved, fixture_port(saved, "leaf1", 1));

	fec->read = true;
	fixture_port(saved, "leaf1", 1)->read_ms = FIXTURE_NOW_MS;
	ck_assert(pm_inherit(db, saved, FIXTURE_NOW_MS, false));
	ck_assert_uint_eq(db->fec_room, 1);
	pm_db_destroy(db);
}
END_TEST

/* No manager writes this: a switch that was replaced, and whose cables are still up. */
START_TEST(cables_that_contradict_each_other_can_be_judged)
{
	struct pm_db *db = fixture_create(SMALL_TREE);

	db->nodes[fixture_port(db, "host1", 1)->peer].flags |= PM_NODE_ABSENT;
	db->nodes[fixture_port(db, "leaf1", 1)->peer].flags |= PM_NODE_ABSENT;
	fixture_port(db, "spine1", 1)->peer = fixture_port(db, "spine1", 2)->peer;
	db->stat[PM_STAT_EDITION] = 0;
	pm_verdict_prepare(db);
	for (uint32_t i = 0; i < db->port_count; i++)
		ck_assert(!(db->ports[i].flags & PM_PORT_LINKED) ||
			  db->ports[i].peer != PM_NO_NODE);
	pm_db_destroy(db);
}
END_TEST

/* Changes one thing, within what the reader lets pass. */
static void garble(struct pm_db *db, uint64_t *seed)
{
	struct pm_node *node = &db->nodes[below(seed, db->node_count)];
	struct pm_port *port = &db->ports[below(seed, db->port_count)];

	switch (below(seed, 8)) {
	case 0:
		node->flags ^= PM_NODE_ABSENT;
		break;
	case 1:
		node->flags ^= (uint8_t)PM_BIT(below(seed, 8));
		node->type = below(seed, 4) & 3;
		break;
	case 2:
		port->peer = below(seed, db->node_count);
		break;
	case 3:
		port->peer_number = (uint8_t)below(seed, 6);
		break;
	case 4:
		port->flags &= ~PM_PORT_LINKED;
		port->peer = below(seed, 2) ? port->peer : PM_NO_NODE;
		break;
	case 5:
		port->link = (struct pm_link){ .state = (uint8_t)below(seed, 6),
					       .lanes = (uint8_t)below(seed, 16),
					       .speed = (uint8_t)below(seed, 12) };
		break;
	default:
		pm_cells_append(&port->cells,
				(struct pm_cell){ .value = below(seed, 2) ? *seed : node->guid,
						  .when = FIXTURE_NOW_MS / 1000 * below(seed, 3),
						  .kind = (uint8_t)below(seed, 54),
						  .id = below(seed, 4) ? 0 : (uint8_t)*seed });
	}
}

static void judge_and_show(const struct pm_db *db, FILE *out)
{
	struct pm_db *copy = pm_db_copy(db);
	struct pm_judgement judgement;
	struct pm_error error;

	pm_verdict_prepare(copy);
	copy->stat[PM_STAT_ENABLED] = copy->stat[PM_STAT_BOUND] = copy->stat[PM_STAT_SWEEPS] = 1;
	ck_assert(pm_judge(&judgement, copy, NULL, NULL));
	free(judgement.alerts);
	ck_assert(pm_cables_write(out, copy, NULL, 0, &error));
	pm_format_find("prometheus", &error)->write(out, copy);
	pm_db_destroy(copy);
}

/* The checksum stops chance damage, but not a file that was written wrong. */
START_TEST(any_file_that_opens_can_be_judged_and_inherited)
{
	FILE *out = fopen("/dev/null", "w");
	uint64_t seed = (uint64_t)_i;

	for (uint32_t round = 0; round < 50; round++) {
		struct pm_db *wrong = fixture_create(SMALL_TREE);
		struct pm_db *db = round % 2 ? fixture_create(SMALL_TREE) : pm_db_create();
		struct pm_error error;
		size_t size;

		for (uint32_t changes = 1 + below(&seed, 30); changes; changes--)
			garble(wrong, &seed);
		wrong->stat[PM_STAT_EDITION] = below(&seed, PM_EDITION + 1);

		char *bytes = encode(wrong, &size);
		struct pm_db *saved = decode(bytes, size, &error);

		ck_assert_msg(saved, "%s", error.text);
		judge_and_show(saved, out);
		ck_assert(pm_inherit(db, saved, FIXTURE_NOW_MS, false));
		pm_inherit_settle(db);
		fixture_review(db);
		if (below(&seed, 2))
			pm_forget(db, NULL, (struct pm_time){ 1, FIXTURE_NOW_MS },
				  &(struct pm_observer){ fixture_ignore_event, NULL });
		judge_and_show(db, out);
		fixture_advance(db, SMALL_TREE);
		fixture_review(db);
		free(bytes);
		/* What we save must open again. */
		bytes = encode(db, &size);
		saved = decode(bytes, size, &error);
		ck_assert_msg(saved, "%s", error.text);
		free(bytes);
		pm_db_destroy(saved);
		pm_db_destroy(wrong);
		pm_db_destroy(db);
	}
	fclose(out);
}
END_TEST

static void change_some_cells(struct pm_db *db, uint64_t seed)
{
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		for (uint32_t changes = below(&seed, 4); changes; changes--) {
			uint8_t id = below(&seed, 2) ? PM_RCV_ERR : PM_SYMBOL_ERR;

			ck_assert(
				pm_cells_set(&port->cells, PM_CELL_BASELINE, id, below(&seed, 2)));
		}
		pm_cells_trim(&port->cells);
	}
}

/* Its lists grow and go, before and after it gets new arrays and the ports of another copy. */
static char *changed_and_encoded(struct pm_db *db, uint64_t seed, size_t *size)
{
	struct pm_db *larger =
		fixture_create((struct tree){ .leaves = 3, .spines = 1, .hosts = 2 });

	change_some_cells(db, seed + 1);
	change_some_cells(larger, seed + 2);
	ck_assert(pm_inherit(db, pm_db_copy(larger), FIXTURE_NOW_MS, false));
	pm_inherit_settle(db);
	change_some_cells(db, seed + 3);

	char *bytes = encode(db, size);

	pm_db_destroy(larger);
	pm_db_destroy(db);
	return bytes;
}

START_TEST(a_copy_changes_as_its_original_would)
{
	struct pm_db *db = fixture_create(SMALL_TREE);
	uint64_t seed = 4 * (uint64_t)_i;
	struct pm_error error;
	size_t size, expected_size;

	change_some_cells(db, seed);

	char *bytes = encode(db, &size);
	struct pm_db *copy = _i % 2 ? pm_db_copy(db) : decode(bytes, size, &error);

	free(bytes);
	copy->has_topology = db->has_topology; /* which no snapshot holds */

	char *expected = changed_and_encoded(db, seed, &expected_size);

	bytes = changed_and_encoded(copy, seed, &size);
	ck_assert_uint_eq(size, expected_size);
	ck_assert_mem_eq(bytes, expected, size);
	free(bytes);
	free(expected);
}
END_TEST

void add_snapshot_tests(TCase *tests)
{
	tcase_add_test(tests, version_1_opens_whole);
	tcase_add_test(tests, the_records_of_version_1_are_written_as_they_were);
	tcase_add_loop_test(tests, a_larger_total_is_inherited_with_its_mark, 0, 2);
	tcase_add_test(tests, every_cut_and_every_changed_byte_is_refused);
	tcase_add_loop_test(tests, any_db_reads_back, 0, 2);
	tcase_add_loop_test(tests, the_array_of_fec_records_reads_back, 0, 8);
	tcase_add_loop_test(tests, a_reader_finds_the_median_rate_of_each_speed, 0, 20);
	tcase_add_test(tests, inheriting_takes_room_only_for_ports_with_fec);
	tcase_add_loop_test(tests, a_copy_changes_as_its_original_would, 0, 10);
	tcase_add_test(tests, cables_that_contradict_each_other_can_be_judged);
	tcase_add_loop_test(tests, any_file_that_opens_can_be_judged_and_inherited, 0, 20);
}
