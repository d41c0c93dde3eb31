/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "../../../../cli/export/body.h"
#include "../../../../cli/export/filter.h"
#include "../../../support/busy_fabric.h"
#include "suites.h"

static char sent[1 << 20], unpacked[sizeof(sent)];

static size_t drain(const struct pm_db *db, struct pm_metrics_filter filter, bool gzip, size_t step)
{
	struct body *body = body_open(db, filter, gzip);
	size_t length = 0;
	ssize_t got;

	ck_assert_ptr_nonnull(body);
	while ((got = body_read(body, sent + length, PM_MIN(step, sizeof(sent) - 1 - length))) > 0)
		length += (size_t)got;
	ck_assert_int_eq(got, 0);
	ck_assert_int_eq(body_read(body, sent + length, 1), 0);
	body_close(body);
	sent[length] = '\0';
	return length;
}

static const char *gunzip(size_t length)
{
	z_stream zlib = { .next_in = (Bytef *)sent,
			  .avail_in = (uInt)length,
			  .next_out = (Bytef *)unpacked,
			  .avail_out = sizeof(unpacked) - 1 };

	ck_assert_int_eq(inflateInit2(&zlib, MAX_WBITS + 16), Z_OK);
	ck_assert_int_eq(inflate(&zlib, Z_FINISH), Z_STREAM_END);
	ck_assert_uint_eq(zlib.avail_in, 0);
	unpacked[zlib.total_out] = '\0';
	inflateEnd(&zlib);
	return unpacked;
}

static const size_t steps[] = { 1, 7, 4096, 65536, sizeof(sent) };

START_TEST(the_body_is_the_dump_in_pieces_of_any_size)
{
	struct pm_db *db = fabric_busy_tree(2);
	char *whole = fabric_text(db);

	drain(db, PM_METRICS_ALL, false, steps[_i]);
	ck_assert(strcmp(sent, whole) == 0);
	ck_assert(strcmp(gunzip(drain(db, PM_METRICS_ALL, true, steps[_i])), whole) == 0);
	free(whole);
	pm_db_destroy(db);
}

START_TEST(groups_and_kinds_divide_the_whole)
{
	struct pm_db *db = fabric_busy_tree(1);
	size_t health = drain(db, (struct pm_metrics_filter){ 0 }, false, 4096), sum = health;

	PM_FOR_EACH_BIT(group, PM_METRICS_ALL.groups) {
		PM_FOR_EACH_BIT(kind, PM_METRICS_ALL.kinds) {
			struct pm_metrics_filter part = { PM_BIT(group), PM_BIT(kind) };
			size_t length = drain(db, part, false, 4096) - health;

			ck_assert((length == 0) == (group == PM_METRICS_DETAILS));
			sum += length;
		}
	}
	ck_assert_uint_eq(sum, drain(db, PM_METRICS_ALL, false, 4096));
	pm_db_destroy(db);
}

START_TEST(a_bad_list_changes_nothing)
{
	struct pm_metrics_filter filter = PM_METRICS_ALL;
	struct pm_error error;

	ck_assert(filter_set(&filter, "groups", "errors,status,errors", &error));
	ck_assert(!filter_set(&filter, "groups", "traffic,error", &error));
	ck_assert_str_eq(error.text, "groups: \"error\" is none of "
				     "traffic,multicast,congestion,errors,details,topology,status");
	ck_assert_uint_eq(filter.groups, PM_BIT(PM_METRICS_ERRORS) | PM_BIT(PM_METRICS_STATUS));
	ck_assert_uint_eq(filter.kinds, PM_METRICS_ALL.kinds);
}

static const struct {
	const char *header;
	bool gzip;
} encodings[] = {
	{ NULL, false },
	{ "", false },
	{ " , ", false },
	{ "identity", false },
	{ "gzipped", false },
	{ "gzip;q=0", false },
	{ "gzip ; q=0.000, br;q=1", false },
	{ "gzip", true },
	{ "deflate, GZIP", true },
	{ "br;q=0,gzip;q=0.05", true },
	{ "gzip, br;q=0", true },
};

START_TEST(gzip_is_sent_only_if_it_is_accepted)
{
	ck_assert(accepts_gzip(encodings[_i].header) == encodings[_i].gzip);
}

TCase *export_tests(void)
{
	TCase *tests = tcase_create("export");

	tcase_add_loop_test(tests, the_body_is_the_dump_in_pieces_of_any_size, 0,
			    PM_ARRAY_SIZE(steps));
	tcase_add_test(tests, groups_and_kinds_divide_the_whole);
	tcase_add_test(tests, a_bad_list_changes_nothing);
	tcase_add_loop_test(tests, gzip_is_sent_only_if_it_is_accepted, 0,
			    PM_ARRAY_SIZE(encodings));
	return tests;
}
