/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Totals across restarts, crashes and failovers. */
#include "scenarios.h"

START_TEST(a_restart_keeps_what_was_cleared)
{
	add_errors(60000);
	sweep();
	manager_stop(sm);
	add_errors(100);
	sweep();
	EXPECT_ERRORS(60100);
	ck_assert_uint_eq(manager_log_lines(sm, ":"), 0);
}

/* The sweep has fewer events than the loop has rounds, so every instant of it is tried. */
START_TEST(a_crash_at_any_instant_of_a_sweep_that_clears)
{
	add_errors(60000);
	begin_sweep();
	for (int event = 0; event < _i && sm->sweeping; event++)
		manager_step(sm);
	ck_assert(_i < 39 || !sm->sweeping);
	manager_crash(sm);
	world_wait(world, 1000);
	sweep();
	add_errors(100);
	sweep();
	EXPECT_ERRORS(60100);
}

START_TEST(a_clean_stop_at_any_instant_marks_nothing)
{
	model_count(leaf, 1, PM_LINK_INTEGRITY, 9);
	begin_sweep();
	for (int event = 0; event < _i && sm->sweeping; event++)
		manager_step(sm);
	manager_stop(sm);
	sweep();
	EXPECT_EXACT(leaf, 1, PM_LINK_INTEGRITY, 9);
}

START_TEST(a_crash_between_save_and_clear_then_more_errors)
{
	add_errors(60000);
	plan(MODEL_LOST_REQUEST, MODEL_SET, 1);
	sweep();
	manager_crash(sm);
	add_errors(100);
	sweep();
	EXPECT_ERRORS_AT_LEAST(60100);
}

START_TEST(one_save_allows_for_one_clear_though_the_topology_changes)
{
	add_errors(60000);
	begin_sweep();
	while (model_register(leaf, 1, PM_SYMBOL_ERR))
		manager_step(sm);
	add_errors(40000);
	host->absent = true;
	manager_look(sm);
	manager_finish(sm);
	ck_assert_uint_eq(leaf->tally.sets, 1);
	manager_crash(sm);
	sweep();
	EXPECT_ERRORS(100000);
}

START_TEST(while_saves_fail_the_counts_stay_in_the_hardware)
{
	bool from_the_start = _i;

	if (!from_the_start)
		sweep();
	sm->disk_full = true;
	add_errors(60000);
	sweep();
	EXPECT_ERRORS(60000);
	add_errors(60200);
	sweep();
	ck_assert_uint_eq(leaf->tally.sets, 0);
	manager_stop(sm);
	sm->disk_full = false;
	sweep();
	EXPECT_ERRORS_AT_LEAST(65535);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
}

START_TEST(a_disk_that_fills_after_a_clear_leaves_it_exact_or_marked)
{
	add_errors(60000);
	sweep();
	if (_i)
		manager_save(sm);
	sm->disk_full = true;
	add_errors(60200);
	sweep();
	manager_stop(sm);
	sweep();
	/* The save before the clear cannot say whether that clear happened. */
	EXPECT(sm, leaf, 1, PM_SYMBOL_ERR, _i ? 120200 : 60200, !_i);
}

START_TEST(a_slow_disk_delays_clears_and_does_not_end_them)
{
	sweep();
	sm->disk_us = 5000000;
	add_errors(60000);
	sweep();
	ck_assert_uint_eq(leaf->tally.sets, 0);
	sweep();
	ck_assert_uint_eq(leaf->tally.sets, 1);
	EXPECT_ERRORS(60000);
}

START_TEST(a_traffic_counter_that_was_saved_as_0_and_cleared_again_is_marked)
{
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	manager_save(sm);
	sm->disk_full = true;
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	EXPECT_EXACT(leaf, 1, PM_XMIT_WAIT, UINT64_C(6) << 30);
	manager_stop(sm);
	sweep();
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30, true);
}

START_TEST(traffic_cleared_after_the_last_save_is_marked_after_a_crash)
{
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	model_count(leaf, 1, PM_XMIT_WAIT, 10);
	sweep();
	manager_save(sm);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	manager_crash(sm);
	model_count(leaf, 1, PM_XMIT_WAIT, 20);
	if (_i) {
		manager_start(sm);
		manager_stop(sm);
	}
	sweep();
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, (UINT64_C(3) << 30) + 20, true);
}

START_TEST(a_node_leaves_and_returns)
{
	add_errors(60000);
	sweep();
	leaf->absent = true;
	sweep();
	manager_stop(sm);
	sweep();
	leaf->absent = false;
	add_errors(100);
	sweep();
	EXPECT_ERRORS(60100);
}

static void start_pair(void)
{
	sm->inherits = &other_sm->own_file;
	other_sm->inherits = &sm->own_file;
	manager_start(other_sm);
}

/* Both have read 60,000 errors, and the master has cleared them. */
static void sweep_with_standby(void)
{
	start_pair();
	add_errors(60000);
	manager_sweep(other_sm);
	sweep();
	manager_sweep(other_sm);
}

/* "sm" is the new master afterwards. */
static void fail_over(void)
{
	struct manager *old = sm;

	sm = other_sm;
	other_sm = old;
	sm->is_master = true;
	old->is_master = false;
	if (old->db)
		manager_look(old);
	manager_look(sm);
}

START_TEST(a_standby_sends_no_set_and_marks_what_it_missed)
{
	sweep_with_standby();
	EXPECT_ERRORS(60000);
	EXPECT(other_sm, leaf, 1, PM_SYMBOL_ERR, 60000, true);
	ck_assert_uint_eq(other_sm->wire.tally.sets, 0);
}

START_TEST(failover_and_handing_back)
{
	sweep_with_standby();
	manager_crash(sm);
	fail_over();
	add_errors(40000);
	sweep();
	EXPECT_ERRORS(100000);
	manager_start(other_sm);
	add_errors(5);
	manager_sweep(other_sm);
	manager_save(sm);
	fail_over();
	sweep();
	EXPECT_ERRORS(100005);
}

START_TEST(inheriting_again_adds_nothing)
{
	sweep_with_standby();
	fail_over();
	for (uint32_t i = 0; i < 3; i++) {
		fail_over();
		sweep();
		EXPECT_ERRORS(60000);
	}
}

START_TEST(inherited_totals_survive_a_stop_before_the_first_sweep)
{
	start_pair();
	manager_sweep(other_sm);
	add_errors(60000);
	sweep();
	manager_stop(sm);
	fail_over();
	manager_stop(sm);
	sweep();
	EXPECT_ERRORS(60000);
}

START_TEST(clear_counters_on_the_old_master_holds_on_the_new)
{
	sweep_with_standby();
	manager_clear_counters(sm);
	manager_stop(sm);
	fail_over();
	add_errors(5);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	EXPECT_ERRORS(5);
	EXPECT_EXACT(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
}

enum clear_order { MASTER_FIRST, STANDBY_FIRST, ONLY_THE_STANDBY, CLEAR_ORDERS };

START_TEST(counts_after_clear_counters_on_both_outlive_a_restart_or_failover)
{
	enum clear_order order = _i % CLEAR_ORDERS;

	start_pair();
	sweep();
	add_errors(7);
	sweep();
	manager_sweep(other_sm);
	if (order == MASTER_FIRST)
		manager_clear_counters(sm);
	world_wait(world, 5);
	manager_clear_counters(other_sm);
	world_wait(world, 5);
	if (order == STANDBY_FIRST)
		manager_clear_counters(sm);
	for (uint32_t i = 0; i < 5; i++) {
		add_errors(40000);
		sweep();
	}
	manager_stop(sm);
	if (_i >= CLEAR_ORDERS)
		fail_over();
	sweep();
	EXPECT_ERRORS(200000);
}

START_TEST(errors_between_two_runs_of_clear_counters_are_left_out_or_marked)
{
	uint32_t sweeps_between = _i ? 9 : 2;

	sweep_with_standby();
	manager_clear_counters(sm);
	for (uint32_t i = 0; i < sweeps_between; i++) {
		add_errors(5);
		sweep();
	}
	manager_sweep(other_sm);
	manager_clear_counters(other_sm);
	add_errors(40000);
	sweep();
	manager_stop(sm);
	fail_over();
	sweep();
	EXPECT(sm, leaf, 1, PM_SYMBOL_ERR, _i ? 0 : 40000, _i);
}

START_TEST(a_set_of_just_what_clear_counters_dropped_hides_nothing_from_the_standby)
{
	start_pair();
	sm->config.clears = PM_CLEARS_NEVER;
	add_errors(33000);
	sweep();
	manager_sweep(other_sm);
	manager_clear_counters(sm);
	world_wait(world, 5);
	manager_clear_counters(other_sm);
	sm->config.clears = PM_CLEARS_MASTER;
	sweep();
	add_errors(40000);
	sm->config.clears = PM_CLEARS_NEVER;
	sweep();
	manager_stop(sm);
	fail_over();
	sweep();
	EXPECT_ERRORS(40000);
}

START_TEST(a_reading_held_over_clears_of_one_millisecond_is_older_than_all_of_them)
{
	start_pair();
	sweep();
	manager_sweep(other_sm);
	add_errors(200);
	sweep();
	other_sm->check_us = 50000;
	manager_begin(other_sm);
	while (pm_sweep_phase(other_sm->sweep) != PM_PHASE_CHECKING)
		manager_step(other_sm);
	manager_clear_counters(other_sm);
	manager_clear_counters(sm);
	manager_clear_counters(sm);
	manager_finish(other_sm);
	manager_stop(sm);
	fail_over();
	world_wait(world, 100);
	EXPECT_ERRORS(0);
}

START_TEST(half_a_reading_that_shows_a_reset_keeps_the_inherited_traffic)
{
	start_pair();
	add_errors(5);
	sweep();
	manager_sweep(other_sm);
	model_count(leaf, 1, PM_RCV_DATA, 100);
	sweep();
	manager_clear_counters(sm);
	manager_clear_counters(other_sm);
	model_count(leaf, 1, PM_RCV_DATA, 44);
	sweep();
	manager_stop(sm);
	fail_over();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	add_errors(1);
	leaf->plan = (struct model_plan){ .fault = MODEL_BUSY,
					  .attribute = IB_GSI_PORT_COUNTERS_EXT,
					  .count = 100 };
	sweep();
	EXPECT(sm, leaf, 1, PM_RCV_DATA, 44, true);
}

START_TEST(a_clear_counters_after_the_clock_was_set_back_still_wins)
{
	sweep_with_standby();
	manager_clear_counters(sm);
	fail_over();
	add_errors(100);
	sweep();
	manager_sweep(other_sm);
	manager_stop(other_sm);
	world_step_clock(world, -3600);
	manager_clear_counters(sm);
	add_errors(5);
	sweep();
	manager_stop(sm);
	sweep();
	EXPECT_ERRORS(5);
}

/* Both totals are 60,000, but only the old master's baseline is what the hardware goes on from. */
START_TEST(a_port_that_goes_unread_across_a_failover_stays_exact)
{
	start_pair();
	add_errors(60000);
	manager_sweep(other_sm);
	sweep();
	manager_stop(sm);
	leaf->ports[1].mute = true;
	fail_over();
	sweep();
	leaf->ports[1].mute = false;
	add_errors(21);
	sweep();
	EXPECT_ERRORS(60021);
}

START_TEST(a_state_file_that_appears_late_loses_nothing)
{
	uint64_t later = _i ? 50000 : 62000;

	add_errors(60000);
	sweep();
	manager_stop(sm);
	sm->own_file.out_of_reach = true;
	add_errors(later);
	sweep();
	EXPECT_ERRORS(later);
	sm->own_file.out_of_reach = false;
	sweep();
	EXPECT_ERRORS(60000 + later);
	manager_crash(sm);
	sweep();
	EXPECT_ERRORS(60000 + later);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
}

START_TEST(a_second_process_with_the_same_file_waits_for_it)
{
	other_sm->file = sm->file;
	other_sm->is_master = true;
	add_errors(40000);
	sweep();
	manager_start(other_sm);
	add_errors(50000);
	manager_sweep(other_sm);
	ck_assert_uint_eq(other_sm->wire.tally.sets, 0);
	manager_stop(sm);
	manager_sweep(other_sm);
	EXPECT(other_sm, leaf, 1, PM_SYMBOL_ERR, 90000, false);
}

/* The sweep has fewer events than the loop has rounds, so every instant of it is tried. */
START_TEST(new_errors_are_reported_whatever_moves_the_db_meanwhile)
{
	start_pair();
	sweep();
	spine->absent = true;
	sweep();
	add_errors(1200);
	begin_sweep();
	for (int event = 0; event < _i / 2 && sm->sweeping; event++)
		manager_step(sm);
	ck_assert(_i < 38 || !sm->sweeping);
	if (_i % 2) {
		manager_forget_absent(sm);
	} else {
		sm->saving.inherit_pending = true;
		pm_saving_ask(&sm->saving, PM_TASK_INHERIT, world->now.mono_us);
	}
	manager_finish(sm);
	EXPECT_ERRORS(1200);
	ck_assert_uint_eq(manager_view(sm, leaf, 1).recent[PM_SYMBOL_ERR], 1200);
	ck_assert_uint_eq(manager_log_lines(sm, "SymbolErrorCounter : 1200"), 1);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised: symbol_err_cnt"), 1);
}

void add_restart_tests(TCase *tests)
{
	tcase_add_test(tests, a_restart_keeps_what_was_cleared);
	tcase_add_loop_test(tests, a_crash_at_any_instant_of_a_sweep_that_clears, 0, 40);
	tcase_add_loop_test(tests, a_clean_stop_at_any_instant_marks_nothing, 0, 40);
	tcase_add_test(tests, one_save_allows_for_one_clear_though_the_topology_changes);
	tcase_add_test(tests, a_crash_between_save_and_clear_then_more_errors);
	tcase_add_loop_test(tests, traffic_cleared_after_the_last_save_is_marked_after_a_crash, 0,
			    2);
	tcase_add_loop_test(tests, while_saves_fail_the_counts_stay_in_the_hardware, 0, 2);
	tcase_add_loop_test(tests, a_disk_that_fills_after_a_clear_leaves_it_exact_or_marked, 0, 2);
	tcase_add_test(tests, a_slow_disk_delays_clears_and_does_not_end_them);
	tcase_add_test(tests, a_traffic_counter_that_was_saved_as_0_and_cleared_again_is_marked);
	tcase_add_loop_test(tests,
			    counts_after_clear_counters_on_both_outlive_a_restart_or_failover, 0,
			    2 * CLEAR_ORDERS);
	tcase_add_loop_test(tests, errors_between_two_runs_of_clear_counters_are_left_out_or_marked,
			    0, 2);
	tcase_add_test(tests,
		       a_set_of_just_what_clear_counters_dropped_hides_nothing_from_the_standby);
	tcase_add_test(tests,
		       a_reading_held_over_clears_of_one_millisecond_is_older_than_all_of_them);
	tcase_add_test(tests, half_a_reading_that_shows_a_reset_keeps_the_inherited_traffic);
	tcase_add_test(tests, a_clear_counters_after_the_clock_was_set_back_still_wins);
	tcase_add_test(tests, a_port_that_goes_unread_across_a_failover_stays_exact);
	tcase_add_loop_test(tests, a_state_file_that_appears_late_loses_nothing, 0, 2);
	tcase_add_test(tests, a_second_process_with_the_same_file_waits_for_it);
	tcase_add_loop_test(tests, new_errors_are_reported_whatever_moves_the_db_meanwhile, 0, 40);
	tcase_add_test(tests, a_node_leaves_and_returns);
	tcase_add_test(tests, a_standby_sends_no_set_and_marks_what_it_missed);
	tcase_add_test(tests, failover_and_handing_back);
	tcase_add_test(tests, inheriting_again_adds_nothing);
	tcase_add_test(tests, inherited_totals_survive_a_stop_before_the_first_sweep);
	tcase_add_test(tests, clear_counters_on_the_old_master_holds_on_the_new);
}
