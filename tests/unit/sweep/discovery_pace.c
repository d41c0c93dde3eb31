/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When discoveries run, in simulated time. */
#include <check.h>
#include <stdlib.h>

#include "osmperfmgr/sweep/schedule.h"

#define SECOND_US INT64_C(1000000)
#define INTERVAL_MS 60000

static struct pm_schedule schedule;
static struct pm_discovery_pace pace;
static int64_t now_us = SECOND_US;

/* Sleeps from wake-up to wake-up until one begins, and returns for how long. */
static int64_t run_discovery(int64_t takes_us)
{
	int64_t since_us = now_us;

	for (schedule.wake_us = INT64_MAX;
	     !pm_schedule_discovery(&schedule, &pace, now_us, INTERVAL_MS);
	     schedule.wake_us = INT64_MAX) {
		ck_assert(schedule.wake_us > now_us && schedule.wake_us != INT64_MAX);
		now_us = schedule.wake_us;
	}

	int64_t waited_us = now_us - since_us;

	now_us += takes_us;
	ck_assert(!pm_schedule_discovery(&schedule, &pace, now_us, INTERVAL_MS));
	pm_schedule_discovery_ended(&pace, now_us);
	return waited_us;
}

START_TEST(quick_ones_keep_the_interval_and_slow_ones_rest)
{
	ck_assert_int_eq(run_discovery(SECOND_US), 0);
	ck_assert_int_eq(run_discovery(100 * SECOND_US), 59 * SECOND_US);
	ck_assert_int_eq(run_discovery(SECOND_US) / SECOND_US, 900);
	ck_assert_int_eq(run_discovery(SECOND_US), 59 * SECOND_US);
}
END_TEST

START_TEST(a_prompt_waits_only_for_the_rest_and_is_served_once)
{
	run_discovery(SECOND_US);
	pace.prompted = true;
	ck_assert_int_eq(run_discovery(SECOND_US) / SECOND_US, 9);
	ck_assert_int_eq(run_discovery(SECOND_US), 59 * SECOND_US);
}
END_TEST

START_TEST(a_prompt_during_a_run_brings_another)
{
	ck_assert(pm_schedule_discovery(&schedule, &pace, now_us, INTERVAL_MS));
	pace.prompted = true;
	now_us += SECOND_US;
	pm_schedule_discovery_ended(&pace, now_us);
	ck_assert_int_eq(run_discovery(SECOND_US) / SECOND_US, 9);
}
END_TEST

START_TEST(no_mix_of_prompts_and_durations_takes_a_tenth_of_the_time)
{
	uint16_t seed[3] = { 1, 2, 3 };
	int64_t took_us = run_discovery(0);

	for (uint32_t run = 0; run < 10000; run++) {
		int64_t takes_us = nrand48(seed) >> nrand48(seed) % 31;

		pace.prompted = nrand48(seed) % 2;

		int64_t rested_us = run_discovery(takes_us);

		ck_assert_int_lt(10 * took_us, took_us + rested_us);
		took_us = takes_us;
	}
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("pace");
	TCase *tests = tcase_create("pace");
	SRunner *runner = srunner_create(suite);

	tcase_add_test(tests, quick_ones_keep_the_interval_and_slow_ones_rest);
	tcase_add_test(tests, a_prompt_waits_only_for_the_rest_and_is_served_once);
	tcase_add_test(tests, a_prompt_during_a_run_brings_another);
	tcase_add_test(tests, no_mix_of_prompts_and_durations_takes_a_tenth_of_the_time);
	suite_add_tcase(suite, tests);
	srunner_set_fork_status(runner, CK_FORK);
	srunner_run_all(runner, CK_NORMAL);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
