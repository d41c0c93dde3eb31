/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A wall clock that is wrong: nothing is deleted, and all ends up at its true time. */
#include "osmperfmgr/db/clock.h"
#include "../../../model/world/random.h"
#include "osmperfmgr/db/link_cells.h"
#include "suite.h"

#define MOST_SWEEPS 4000

static int64_t true_ms[MOST_SWEEPS], clock_error_ms;
static uint32_t sweeps;

/* The manager moves its times with the clock. */
static void set_clock_error(int64_t ms)
{
	int64_t step_ms = ms - clock_error_ms;

	pm_db_shift_times(fabric, step_ms / 1000);
	fabric->stat[PM_STAT_TAKEN_MS] += (uint64_t)step_ms;
	booted_ms += step_ms;
	clock_error_ms = ms;
}

static void reboot(int64_t off_ms, int64_t error_ms)
{
	fabric->stat[PM_STAT_TAKEN_MS] += (uint64_t)(off_ms + error_ms - clock_error_ms);
	clock_error_ms = error_ms;
	booted_ms = now_ms();
	boot++;
	reopen(recorder.limits);
}

static void add_event(const char *name, int64_t time_ms)
{
	struct pm_journal_entry entry = { .time_ms = (uint64_t)time_ms,
					  .event = name,
					  .description = "" };
	struct pm_error error;

	read_clock();
	STORE_RUN(&recorder.store, "BEGIN");
	recorder_add_event(&recorder, &entry);
	ck_assert_msg(store_commit(&recorder.store, &error), "%s", error.text);
}

/* Each has an error and an event. */
static void sweep(uint32_t count, int64_t period_ms)
{
	while (count--) {
		fabric->stat[PM_STAT_TAKEN_MS] += (uint64_t)(period_ms - MINUTE_MS);
		fabric->stat[PM_STAT_PERIOD_MS] = (uint64_t)period_ms;
		fixture_advance(fabric, TREE);
		fixture_add(fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, 1);
		add_event("sweep", now_ms());
		record();
		ck_assert_uint_lt(sweeps, MOST_SWEEPS);
		true_ms[sweeps++] = now_ms() - clock_error_ms;
	}
}

static void assert_true_dates(uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		ck_assert_int_eq(STORE_RUN(&recorder.store,
					   "SELECT time_ms FROM samples WHERE id = ?", i + 1),
				 true_ms[i]);
		ck_assert_int_eq(STORE_RUN(&recorder.store,
					   "SELECT time_ms FROM events WHERE rowid = ?", i + 1),
				 true_ms[i]);
	}
}

static void assert_whole(void)
{
	assert_true_dates(sweeps);
	ck_assert_int_eq(number_in_file("SELECT count(*) FROM loads"), sweeps);
	ck_assert_uint_eq(view_of(ask(0, now_ms()), "leaf1", 1).recent[PM_SYMBOL_ERR], sweeps - 1);
}

static const int64_t errors_ms[] = { 60 * DAY_MS, -60 * DAY_MS, 2 * DAY_MS,
				     -2 * DAY_MS, HOUR_MS,	-HOUR_MS };

START_TEST(a_boot_with_a_wrong_clock_costs_nothing)
{
	sweep(100, 10 * MINUTE_MS);
	reboot(3 * HOUR_MS, errors_ms[_i]);
	sweep(20, 10 * MINUTE_MS);
	assert_true_dates(100);
	set_clock_error(0);
	sweep(2, 10 * MINUTE_MS);
	assert_whole();
}
END_TEST

START_TEST(a_running_clock_that_leaves_and_returns_costs_nothing)
{
	sweep(100, 10 * MINUTE_MS);
	set_clock_error(errors_ms[_i]);
	sweep(3, 10 * MINUTE_MS);
	assert_true_dates(100);
	set_clock_error(0);
	sweep(2, 10 * MINUTE_MS);
	assert_whole();
	ck_assert_str_eq(notes, "");
}
END_TEST

START_TEST(a_clock_that_is_wrong_for_days_costs_nothing)
{
	sweep(24, HOUR_MS);
	if (_i % 2)
		reboot(3 * HOUR_MS, errors_ms[_i / 2]);
	else
		set_clock_error(errors_ms[_i / 2]);
	sweep(72, HOUR_MS);
	set_clock_error(0);
	sweep(30, HOUR_MS);
	assert_whole();
}
END_TEST

START_TEST(a_clock_that_is_mended_by_a_reboot_leaves_no_date_in_the_future)
{
	sweep(100, 10 * MINUTE_MS);
	reboot(HOUR_MS, 60 * DAY_MS);
	sweep(10, 10 * MINUTE_MS);
	reboot(0, 0);
	sweep(2, 10 * MINUTE_MS);
	assert_whole();
}
END_TEST

START_TEST(a_history_that_began_with_a_clock_ahead_follows_its_correction)
{
	set_clock_error(60 * DAY_MS);
	sweep(10, MINUTE_MS);
	set_clock_error(0);
	sweep(62, MINUTE_MS);
	assert_whole();
}
END_TEST

START_TEST(a_host_that_was_paused_keeps_its_dates_and_has_a_gap)
{
	sweep(10, MINUTE_MS);
	fabric->stat[PM_STAT_TAKEN_MS] += HOUR_MS;
	booted_ms += HOUR_MS;
	sweep(10, MINUTE_MS);
	assert_whole();
	assert_noted("not recorded from");
}
END_TEST

START_TEST(age_still_counts_on_both_sides_of_a_leap)
{
	reopen((struct limits){ 2 * DAY_MS, USUAL_LIMITS.bytes });
	sweep(24, HOUR_MS);
	set_clock_error(60 * DAY_MS);
	sweep(24, HOUR_MS);
	ck_assert_int_eq(number_in_file("SELECT count(*) FROM samples"), 48);
	sweep(48, HOUR_MS);
	ck_assert_int_ge(number_in_file("SELECT count(*) FROM samples"), 48);
	ck_assert_int_le(number_in_file("SELECT count(*) FROM samples"), 48 + 6);
	sweep(12, HOUR_MS);
	ck_assert_int_eq(number_in_file("SELECT count(*) FROM leaps"), 0);
}
END_TEST

START_TEST(the_times_among_a_ports_facts_move_with_their_sample)
{
	sweep(10, MINUTE_MS);
	pm_port_stamp(fixture_port(fabric, "leaf1", 1), PM_CELL_DOWN, 0, true, now_ms());
	set_clock_error(60 * DAY_MS);
	sweep(1, MINUTE_MS);
	set_clock_error(0);
	sweep(1, MINUTE_MS);
	ck_assert_int_eq(
		pm_port_when(view_of(ask(0, true_ms[10]), "leaf1", 1).port, PM_CELL_DOWN, 0),
		true_ms[9] / 1000);
}
END_TEST

START_TEST(an_event_from_before_a_step_may_be_fetched_after_it)
{
	sweep(100, 10 * MINUTE_MS);

	int64_t late_ms = now_ms() + 1;

	set_clock_error(errors_ms[_i]);
	add_event("late", late_ms);
	sweep(1, MINUTE_MS);
	set_clock_error(0);
	sweep(1, MINUTE_MS);
	ck_assert_int_eq(number_in_file("SELECT time_ms FROM events WHERE event = 'late'"),
			 late_ms);
}
END_TEST

START_TEST(any_steps_of_a_running_clock_are_undone_by_its_return)
{
	uint64_t random = (uint64_t)_i + 1;

	sweep(30, HOUR_MS);
	for (uint32_t i = 0; i < 8; i++) {
		set_clock_error(((int64_t)random_below(&random, 121) - 60) * DAY_MS);
		if (random_below(&random, 2))
			reopen(USUAL_LIMITS);
		sweep(1 + (uint32_t)random_below(&random, 5), MINUTE_MS);
	}
	set_clock_error(0);
	sweep(1, MINUTE_MS);
	assert_whole();
}
END_TEST

void add_clock_tests(TCase *tests)
{
	const int errors = PM_ARRAY_SIZE(errors_ms);

	tcase_add_loop_test(tests, a_boot_with_a_wrong_clock_costs_nothing, 0, errors);
	tcase_add_loop_test(tests, a_running_clock_that_leaves_and_returns_costs_nothing, 0,
			    errors);
	tcase_add_loop_test(tests, a_clock_that_is_wrong_for_days_costs_nothing, 0, 8);
	tcase_add_test(tests, a_clock_that_is_mended_by_a_reboot_leaves_no_date_in_the_future);
	tcase_add_test(tests, a_history_that_began_with_a_clock_ahead_follows_its_correction);
	tcase_add_test(tests, a_host_that_was_paused_keeps_its_dates_and_has_a_gap);
	tcase_add_test(tests, age_still_counts_on_both_sides_of_a_leap);
	tcase_add_test(tests, the_times_among_a_ports_facts_move_with_their_sample);
	tcase_add_loop_test(tests, an_event_from_before_a_step_may_be_fetched_after_it, 0, errors);
	tcase_add_loop_test(tests, any_steps_of_a_running_clock_are_undone_by_its_return, 0, 30);
}
