/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The watch between sweeps, at its default settings. */
#include "scenarios.h"

#include <stdlib.h>

#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/silences.h"

#define PERIOD_S 180
#define INTERVAL_S 5
#define TURN_S 30

/* A stalled Switch-IB port fills XmitWait in 44 s. */
#define STALLED (UINT32_MAX / 44)

static void watch(void)
{
	sm->config.period_ms = PERIOD_S * UINT64_C(1000);
	sm->watches = true;
	leaf->capabilities |= MODEL_ALL_PORTS;
	spine->capabilities |= MODEL_ALL_PORTS;
	sweep();
}

static void pass(uint32_t seconds)
{
	world_wait(world, seconds * UINT64_C(1000));
}

static void sweep_now(void)
{
	manager_begin(sm);
	manager_finish(sm);
}

static uint32_t alerts(void)
{
	return manager_log_lines(sm, "alert raised");
}

static uint64_t watch_mads_in(uint32_t seconds)
{
	uint64_t before = manager_figure(sm, PM_STAT_WATCH_MADS);

	pass(seconds);
	return manager_figure(sm, PM_STAT_WATCH_MADS) - before;
}

/* For a whole period, and then the sweep. */
static void stall(uint64_t per_second)
{
	for (uint32_t second = 0; second < PERIOD_S; second++) {
		/* Not on the second, where they would fall between a reading and its clear. */
		world_wait(world, 500);
		model_count(leaf, 1, PM_XMIT_WAIT, per_second);
		world_wait(world, 500);
	}
	sweep_now();
}

START_TEST(a_quiet_fabric_gets_sums_and_turns_and_nothing_is_booked)
{
	watch();

	int64_t read_ms = manager_view(sm, host, 1).port->read_ms;

	ck_assert_uint_eq(watch_mads_in(PERIOD_S), 2 * 35 + 5);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SPOT_POLLS), 0);
	ck_assert_int_eq(manager_view(sm, host, 1).port->read_ms, read_ms);
}

START_TEST(errors_at_a_switch_alert_in_one_interval)
{
	leaf->capabilities = _i ? MODEL_MODERN : MODEL_LEGACY;
	watch();
	add_errors(200);
	pass(INTERVAL_S + 1);
	EXPECT_ERRORS(200);
	ck_assert_uint_eq(alerts(), 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SWEEPS), 1);
	sweep();
	EXPECT_ERRORS(200);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(errors_at_a_host_alert_in_one_turn)
{
	watch();
	model_count(host, 1, PM_SYMBOL_ERR, 200);
	pass(TURN_S + 1);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(a_switch_with_no_usable_sum_is_read_in_turn)
{
	leaf->sum_answer = (uint8_t)_i;
	add_errors(1);
	watch();
	add_errors(200);
	pass(TURN_S + 1);
	EXPECT_ERRORS(201);
	ck_assert_uint_eq(alerts(), 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 0);
}

START_TEST(a_sum_that_missed_errors_is_no_longer_trusted)
{
	leaf->stuck_sum = 5000;
	watch();
	pass(2 * INTERVAL_S);
	add_errors(1);
	sweep_now();
	pass(2 * TURN_S);
	add_errors(200);
	pass(TURN_S + 1);
	EXPECT_ERRORS(201);
}

START_TEST(a_full_sum_hides_nothing)
{
	sm->config.clears = PM_CLEARS_NEVER;
	add_errors(40000);
	model_count(leaf, 2, PM_SYMBOL_ERR, 40000);
	watch();
	pass(2 * INTERVAL_S);
	add_errors(200);
	pass(TURN_S);
	EXPECT_ERRORS(40200);
}

START_TEST(a_cable_with_errors_is_followed_until_it_settles)
{
	watch();
	model_count(host, 1, PM_SYMBOL_ERR, 1);
	pass(TURN_S + 1);
	for (uint64_t total = 2; total < 6; total++) {
		model_count(host, 1, PM_SYMBOL_ERR, 1);
		pass(INTERVAL_S);
		EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, total);
	}
	pass(TURN_S);
	ck_assert_uint_eq(watch_mads_in(TURN_S), 2 * 6 + 1);
}

START_TEST(a_link_that_changes_is_read_at_once_and_only_once)
{
	watch();
	add_errors(7);
	host->absent = true;
	manager_look(sm);
	pass(1);
	EXPECT_ERRORS(7);
	manager_look(sm);
	ck_assert_uint_eq(watch_mads_in(1), 0);
	model_count(host, 1, PM_RCV_ERR, 3);
	host->absent = false;
	manager_look(sm);
	pass(1);
	EXPECT_EXACT(host, 1, PM_RCV_ERR, 3);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SPOT_POLLS), 2);
}

START_TEST(a_boot_that_the_watch_sees_step_by_step_is_one_boot)
{
	model_count(host, 1, PM_RCV_DATA, 1000);
	watch();
	model_wipe(host, 1, MODEL_COUNTER_SET);
	model_count(host, 1, PM_RCV_DATA, 1);
	for (uint32_t down = 0; down < PM_DOWNS_PER_BOOT; down++) {
		model_count(leaf, 1, PM_LINK_DOWNED, 1);
		model_count(host, 1, PM_LINK_DOWNED, down > 0);
		add_errors(500);
		pass(2 * INTERVAL_S);
		model_count(leaf, 1, PM_XMIT_DISCARDS, 5000);
		pass(2 * INTERVAL_S);
	}
	EXPECT_EXACT(leaf, 1, PM_LINK_DOWNED, PM_DOWNS_PER_BOOT);
	sweep();
	ck_assert_uint_eq(alerts(), 0);
	ck_assert_uint_eq(pm_flaps_in_a_day(manager_view(sm, leaf, 1).port), 0);
}

START_TEST(errors_that_came_from_elsewhere_wait_for_a_sweep)
{
	leaf->sum_answer = MODEL_SUM_REFUSED;
	watch();
	add_errors(500);
	model_count(spine, 1, PM_RCV_REMOTE_ERR, 500);
	model_count(spine, 1, PM_XMIT_DISCARDS, 1);
	pass(INTERVAL_S + 1);
	EXPECT_EXACT(spine, 1, PM_RCV_REMOTE_ERR, 500);
	sweep();
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised: rcv_rem_phys_err"), 0);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(four_bad_cables_at_once_are_their_switchs_alert)
{
	struct model_node *bad = add_switch(8, MODEL_LEGACY | MODEL_ALL_PORTS);
	struct model_node *other = add_switch(4, MODEL_LEGACY);

	for (uint8_t number = 1; number <= 4; number++)
		model_cable(bad, number, other, number);
	watch();
	for (uint32_t number = 1; number <= 4; number++)
		model_count(bad, number, PM_SYMBOL_ERR, 200);
	pass(INTERVAL_S + 1);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised: switch_errors"), 1);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(a_cable_alerts_only_after_a_look_at_the_rest_of_its_switch)
{
	struct model_node *bad = add_switch(8, MODEL_LEGACY), *other = add_switch(4, MODEL_LEGACY);

	for (uint8_t number = 1; number <= 4; number++)
		model_cable(bad, number, other, number);
	watch();
	model_count(bad, 1, PM_SYMBOL_ERR, 1);
	pass(TURN_S + 1);
	for (uint32_t number = 1; number <= 4; number++)
		model_count(bad, number, PM_SYMBOL_ERR, 200);
	pass(INTERVAL_S);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised: switch_errors"), 1);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(a_stalled_legacy_port_keeps_an_exact_total_and_rate)
{
	watch();
	for (uint32_t period = 0; period < 3; period++)
		stall(STALLED);
	EXPECT_EXACT(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) * PERIOD_S * STALLED);
	ck_assert_double_eq_tol(manager_view(sm, leaf, 1).wait_ticks, STALLED, STALLED * 0.01);
}

START_TEST(with_the_watch_off_that_port_is_marked)
{
	sm->config.watch_ms = 0;
	watch();
	stall(STALLED);
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, UINT32_MAX, true);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_WATCH_MADS), 0);
}

START_TEST(a_counter_that_fills_within_an_interval_is_not_chased)
{
	host->capabilities = MODEL_NARROW;
	watch();
	for (uint32_t second = 0; second < 2 * PERIOD_S; second++) {
		model_count(host, 1, PM_XMIT_DATA, UINT32_MAX);
		pass(1);
		if (second == PERIOD_S - 1)
			sweep_now();
	}
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SPOT_POLLS), 1);
}

START_TEST(another_tool_gets_a_whole_period_to_clear_a_full_counter)
{
	sm->config.clears = PM_CLEARS_FULL;
	watch();
	add_errors(70000);
	for (uint32_t i = 0; i < 3; i++) {
		model_count(leaf, 1, PM_RCV_ERR, 1);
		pass(INTERVAL_S + 1);
	}
	sweep_now();
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_CLEARS), 0);
	ck_assert_uint_eq(manager_log_lines(sm, "counter_stuck"), 0);
	sweep();
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_CLEARS), 1);
}

START_TEST(zeros_between_two_sweeps_are_never_believed)
{
	model_count(leaf, 1, PM_RCV_DATA, 1000);
	add_errors(5);
	watch();
	plan(MODEL_ZEROS, MODEL_GET, 1000);
	pass(4 * TURN_S);
	ck_assert_uint_gt(manager_figure(sm, PM_STAT_SPOT_POLLS), 1);
	plan(MODEL_NO_FAULT, 0, 0);
	sweep();
	EXPECT_ERRORS(5);
}

START_TEST(a_standby_watches_and_checks_no_lid_until_it_finds_something)
{
	sm->is_master = false;
	watch();
	sm->check_us = 1000000000;
	pass(2 * TURN_S);
	ck_assert_ptr_null(sm->claims);
	sm->check_us = 1000;
	add_errors(60000);
	pass(INTERVAL_S + 1);
	EXPECT_ERRORS(60000);
	ck_assert_uint_eq(alerts(), 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_CLEARS), 0);
}

START_TEST(a_standbys_watch_heeds_a_silence_given_since_its_last_sweep)
{
	struct pm_error error;

	sm->is_master = false;
	sm->inherits = &other_sm->own_file;
	other_sm->is_master = true;
	manager_start(other_sm);
	watch();

	uint8_t *chosen = pm_choose(other_sm->db, "leaf:1", &error);

	ck_assert(pm_silence_set(other_sm->db, chosen,
				 &(struct pm_silence){ .alert = PM_EVERY_ALERT },
				 world->now.wall_ms, &error));
	free(chosen);
	manager_save(other_sm);
	add_errors(200);
	pass(INTERVAL_S + 1);
	ck_assert_uint_eq(alerts(), 0);
	ck_assert_uint_eq(manager_log_lines(sm, "alert silenced"), 1);
}

START_TEST(the_watch_waits_for_the_sms_own_sweep)
{
	watch();
	add_errors(200);
	sm->watches = false;
	ck_assert_uint_eq(watch_mads_in(TURN_S + 1), 0);
	sm->watches = true;
	manager_look(sm);
	pass(1);
	ck_assert_uint_eq(alerts(), 1);
}

START_TEST(on_a_slow_qp1_the_sa_waits_less_for_the_watch_than_for_a_sweep)
{
	for (uint32_t i = 0; i < 100; i++)
		add_switch(2, MODEL_LEGACY);
	world->fabric.subnet.send_us = 4000;
	watch();

	int64_t behind_sweep_us = sm->wire.longest_wait_us;

	sm->wire.longest_wait_us = 0;
	ck_assert_uint_gt(watch_mads_in(PERIOD_S - INTERVAL_S), 600);
	ck_assert_int_le(sm->wire.longest_wait_us, behind_sweep_us / 2);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_TIMEOUTS), 0);
}

START_TEST(a_dead_switch_costs_one_request_a_turn_and_delays_no_other)
{
	watch();
	spine->silent = true;
	add_errors(200);
	pass(INTERVAL_S + 1);
	ck_assert_uint_eq(alerts(), 1);
	pass(2 * TURN_S - INTERVAL_S);
	ck_assert_uint_le(manager_figure(sm, PM_STAT_TIMEOUTS), 3);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
}

START_TEST(a_storm_of_errors_keeps_to_the_budget)
{
	struct model_node *big = add_switch(250, MODEL_LEGACY | MODEL_ALL_PORTS);
	uint64_t mads = 0;

	watch();
	for (uint32_t second = 0; second < PERIOD_S; second++) {
		for (uint32_t number = 1; number <= big->last_number; number++)
			model_count(big, number, PM_SYMBOL_ERR, 1);
		mads += watch_mads_in(1);
	}
	/* Five sweeps' worth, and half as much that was saved up. */
	ck_assert_uint_le(mads, 2 * 254 * 15 / 2);
	ck_assert_uint_gt(mads, UINT64_C(2) * 254 * 5);
}

void add_watch_tests(TCase *tests)
{
	tcase_add_loop_test(tests, errors_at_a_switch_alert_in_one_interval, 0, 2);
	tcase_add_loop_test(tests, a_switch_with_no_usable_sum_is_read_in_turn, MODEL_SUM_REFUSED,
			    MODEL_SUM_ANSWERS);
	tcase_add_test(tests, a_quiet_fabric_gets_sums_and_turns_and_nothing_is_booked);
	tcase_add_test(tests, errors_at_a_host_alert_in_one_turn);
	tcase_add_test(tests, a_sum_that_missed_errors_is_no_longer_trusted);
	tcase_add_test(tests, a_full_sum_hides_nothing);
	tcase_add_test(tests, a_cable_with_errors_is_followed_until_it_settles);
	tcase_add_test(tests, a_link_that_changes_is_read_at_once_and_only_once);
	tcase_add_test(tests, a_boot_that_the_watch_sees_step_by_step_is_one_boot);
	tcase_add_test(tests, errors_that_came_from_elsewhere_wait_for_a_sweep);
	tcase_add_test(tests, four_bad_cables_at_once_are_their_switchs_alert);
	tcase_add_test(tests, a_cable_alerts_only_after_a_look_at_the_rest_of_its_switch);
	tcase_add_test(tests, a_stalled_legacy_port_keeps_an_exact_total_and_rate);
	tcase_add_test(tests, with_the_watch_off_that_port_is_marked);
	tcase_add_test(tests, a_counter_that_fills_within_an_interval_is_not_chased);
	tcase_add_test(tests, another_tool_gets_a_whole_period_to_clear_a_full_counter);
	tcase_add_test(tests, zeros_between_two_sweeps_are_never_believed);
	tcase_add_test(tests, a_standby_watches_and_checks_no_lid_until_it_finds_something);
	tcase_add_test(tests, a_standbys_watch_heeds_a_silence_given_since_its_last_sweep);
	tcase_add_test(tests, the_watch_waits_for_the_sms_own_sweep);
	tcase_add_test(tests, on_a_slow_qp1_the_sa_waits_less_for_the_watch_than_for_a_sweep);
	tcase_add_test(tests, a_dead_switch_costs_one_request_a_turn_and_delays_no_other);
	tcase_add_test(tests, a_storm_of_errors_keeps_to_the_budget);
}
