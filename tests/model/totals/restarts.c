/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Totals across restarts and crashes. */
#include "scenarios.h"

START_TEST(a_restart_keeps_what_was_cleared)
{
	add_errors(60000);
	sweep();
	manager_stop(sm);
	add_errors(100);
	world_wait(world, _i ? sm->config.alert_window_ms : 0);
	sweep();
	EXPECT_ERRORS(60100);
	/* After a longer absence, nobody knows when those errors came. */
	ck_assert_uint_eq(manager_view(sm, leaf, 1).recent[PM_SYMBOL_ERR], _i ? 0 : 100);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised"), !_i);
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

/* On this device the Set of XmitWait, which needs no save, takes the errors with it. */
START_TEST(a_set_that_is_no_longer_needed_explains_no_fall_after_a_crash)
{
	leaf->quirks |= MODEL_CLEARS_ALL;
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	sweep();
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(3) << 30);
	add_errors(40000);
	begin_sweep();
	while (model_register(leaf, 1, PM_SYMBOL_ERR))
		manager_step(sm);
	add_errors(5);
	manager_finish(sm);
	manager_crash(sm);
	manager_start(sm);
	manager_clear_counters(sm);
	add_errors(100);
	model_wipe(leaf, 1, PM_BIT(PM_SYMBOL_ERR));
	sweep();
	EXPECT_ERRORS_AT_LEAST(0);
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

void add_restart_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_restart_keeps_what_was_cleared, 0, 2);
	tcase_add_loop_test(tests, a_crash_at_any_instant_of_a_sweep_that_clears, 0, 40);
	tcase_add_loop_test(tests, a_clean_stop_at_any_instant_marks_nothing, 0, 40);
	tcase_add_test(tests, one_save_allows_for_one_clear_though_the_topology_changes);
	tcase_add_test(tests, a_set_that_is_no_longer_needed_explains_no_fall_after_a_crash);
	tcase_add_test(tests, a_crash_between_save_and_clear_then_more_errors);
	tcase_add_loop_test(tests, traffic_cleared_after_the_last_save_is_marked_after_a_crash, 0,
			    2);
	tcase_add_loop_test(tests, while_saves_fail_the_counts_stay_in_the_hardware, 0, 2);
	tcase_add_loop_test(tests, a_disk_that_fills_after_a_clear_leaves_it_exact_or_marked, 0, 2);
	tcase_add_test(tests, a_slow_disk_delays_clears_and_does_not_end_them);
	tcase_add_test(tests, a_traffic_counter_that_was_saved_as_0_and_cleared_again_is_marked);
	tcase_add_loop_test(tests, a_state_file_that_appears_late_loses_nothing, 0, 2);
	tcase_add_test(tests, a_second_process_with_the_same_file_waits_for_it);
	tcase_add_test(tests, a_node_leaves_and_returns);
}
