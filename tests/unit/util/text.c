/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include "osmperfmgr/util/text.h"

static const struct {
	const char *text;
	int64_t ms; /* -1 if refused */
} durations[] = {
	{ "500ms", 500 },    { "1.5s", 1500 }, { "10 M", 600000 },
	{ "24h", 86400000 }, { "0", 0 },       { ".25s", 250 },
	{ "5min", 300000 },  { "60", -1 },     { "", -1 },
	{ "s", -1 },	     { "-1s", -1 },    { "0.1ms", -1 },
	{ "1,5s", -1 },	     { "1e3s", -1 },   { "999999999999999999d", -1 },
	{ "1.s", -1 },
};

START_TEST(a_duration_is_as_typed_or_refused)
{
	uint64_t ms = 0;

	ck_assert_int_eq(pm_parse_duration(durations[_i].text, 0, &ms) ? (int64_t)ms : -1,
			 durations[_i].ms);
}
END_TEST

START_TEST(any_duration_reads_back)
{
	uint64_t seed = 1;

	for (uint32_t i = 0; i < 2000; i++) {
		uint64_t ms = (uint64_t)below(&seed, 5000) * (i % 2 ? 1 : 60000), back = 1;

		ck_assert(pm_parse_duration(pm_duration_text(ms).text, 0, &back));
		ck_assert_uint_eq(back, ms);
	}
}
END_TEST

START_TEST(a_number_is_never_octal_signed_or_wrapped)
{
	uint64_t value;

	ck_assert(pm_parse_number("010", &value) && value == 10);
	ck_assert(pm_parse_number("0XfF", &value) && value == 255);
	ck_assert(!pm_parse_number("18446744073709551616", &value));
	ck_assert(!pm_parse_number("-1", &value));
	ck_assert(!pm_parse_number("0x", &value));
	ck_assert(!pm_parse_number("1 2", &value));
}
END_TEST

static const char *const names[][2] = {
	{ "MF0;sw1:MQM8700/U1", "MF0;sw1:MQM8700/U1" },
	{ "n\u0153ud \U0001F600", "n\u0153ud \U0001F600" },
	{ "a\tb\nc\033[2J\177", "a b c [2J " },
	{ "\302\233m", "  m" },		  /* the one-character escape */
	{ "\300\257x\342\202", "  x  " }, /* overlong, and cut short */
	{ "\355\240\200.", "   ." },	  /* a surrogate */
};

START_TEST(a_name_becomes_plain_text)
{
	char clean[PM_NAME_MAX + 1];

	pm_name_clean(clean, names[_i][0]);
	ck_assert_str_eq(clean, names[_i][1]);
}
END_TEST

/* The snapshot reader refuses a name that cleaning would change. */
START_TEST(a_clean_name_stays_as_it_is)
{
	char name[300] = "", once[PM_NAME_MAX + 1], twice[PM_NAME_MAX + 1];
	uint64_t seed = 2;

	for (uint32_t round = 0; round < 2000; round++) {
		for (size_t i = 0; i + 1 < sizeof(name); i++)
			name[i] = (char)(below(&seed, 2) ? 0x80 + below(&seed, 64) :
							   1 + below(&seed, 255));
		pm_name_clean(once, name);
		pm_name_clean(twice, once);
		ck_assert_str_eq(once, twice);
	}
}
END_TEST

void add_text_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_duration_is_as_typed_or_refused, 0, PM_ARRAY_SIZE(durations));
	tcase_add_test(tests, any_duration_reads_back);
	tcase_add_test(tests, a_number_is_never_octal_signed_or_wrapped);
	tcase_add_loop_test(tests, a_name_becomes_plain_text, 0, PM_ARRAY_SIZE(names));
	tcase_add_test(tests, a_clean_name_stays_as_it_is);
}
