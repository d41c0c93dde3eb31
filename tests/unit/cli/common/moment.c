/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Times as people type them, in central Europe at noon on 25 December 2026. */
#include "../../../../cli/common/moment.h"

#include "../../suite.h"

#define NOON INT64_C(1798196400)
#define HOUR INT64_C(3600)

static const struct {
	const char *text;
	int64_t second;
	const char *complaint;
} moments[] = {
	{ "01:00", NOON - 11 * HOUR, NULL },
	{ "1:00:30", NOON - 11 * HOUR + 30, NULL },
	{ "13:00", NOON - 23 * HOUR, NULL },
	{ "2026-12-25 01:00", NOON - 11 * HOUR, NULL },
	{ "2026-12-25T01:00:00", NOON - 11 * HOUR, NULL },
	{ "2026-12-25", NOON - 12 * HOUR, NULL },
	{ "2026-07-01 01:00", 1782860400, NULL },
	{ "2h", NOON - 2 * HOUR, NULL },
	{ "99999d", 0, NULL },
	{ "@1798000000", 1798000000, NULL },
	{ "2026-03-29 02:30", 0, "the clocks go forward" },
	{ "2026-10-25 02:30", 0, "use @1792888200 for the first or @1792891800" },
	{ "2026-02-30", 0, "is not a time" },
	{ "25-12-26", 0, "is not a time" },
	{ "25:00", 0, "is not a time" },
	{ "2", 0, "is not a time" },
	{ "@", 0, "is not a time" },
	{ "", 0, "is not a time" },
};

START_TEST(a_time_has_one_meaning_or_is_refused)
{
	struct pm_error error = { "" };
	int64_t ms = 0;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	ck_assert_int_eq(moment_parse(moments[_i].text, NOON * 1000, &ms, &error),
			 !moments[_i].complaint);
	if (moments[_i].complaint)
		ck_assert_msg(strstr(error.text, moments[_i].complaint), "%s", error.text);
	else
		ck_assert_int_eq(ms, moments[_i].second * 1000);
}

static const struct {
	const char *since, *until;
	int64_t second;
} ends[] = {
	{ "11:00", "13:00", NOON + HOUR },
	{ "01:00", "02:00", NOON - 10 * HOUR },
	{ "23:00", "01:00", NOON - 11 * HOUR },
	{ "2026-12-20 01:00", "02:00", NOON - 130 * HOUR },
	{ "2026-10-24 23:00", "04:00", 1792897200 },
	{ "3d", "02:00", NOON - 10 * HOUR },
	{ "1h", "13:00", NOON + HOUR },
	{ NULL, "13:00", NOON - 23 * HOUR },
	{ "01:00", "2h", NOON - 2 * HOUR },
};

START_TEST(a_time_of_day_ends_the_span_that_was_begun)
{
	struct pm_error error;
	int64_t ms = 0;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	ck_assert(moment_parse_until(ends[_i].until, ends[_i].since, NOON * 1000, &ms, &error));
	ck_assert_int_eq(ms, ends[_i].second * 1000);
}
END_TEST

void add_moment_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_time_of_day_ends_the_span_that_was_begun, 0,
			    PM_ARRAY_SIZE(ends));
	tcase_add_loop_test(tests, a_time_has_one_meaning_or_is_refused, 0, PM_ARRAY_SIZE(moments));
}
