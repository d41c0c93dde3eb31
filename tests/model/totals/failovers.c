/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Totals of a master and a standby, across failovers and clear_counters on either. */
#include "scenarios.h"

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
	/* The master's total cannot be split into what came before that clear and after. */
	if (order == ONLY_THE_STANDBY)
		EXPECT_ERRORS_AT_LEAST(0);
	else
		EXPECT_ERRORS(200000);
}

START_TEST(errors_between_two_runs_of_clear_counters_are_left_out_or_marked)
{
	sweep_with_standby();
	manager_clear_counters(sm);
	for (uint32_t i = 0; i < 2; i++) {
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
	EXPECT_ERRORS_AT_LEAST(0);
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
	ck_assert_uint_eq(manager_view(sm, leaf, 1).total[PM_SYMBOL_ERR], 0);
}

START_TEST(half_a_reading_that_shows_a_reset_keeps_the_inherited_traffic)
{
	bool standby_sees_it_too = _i;

	start_pair();
	add_errors(standby_sees_it_too ? 5 : 0);
	sweep();
	manager_sweep(other_sm);
	add_errors(5);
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

START_TEST(an_overtaken_set_after_the_standbys_clear_counters_leaves_a_mark)
{
	start_pair();
	sweep();
	manager_sweep(other_sm);
	manager_clear_counters(other_sm);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(5) << 29);
	world_wait(world, 5);
	begin_sweep();
	while (model_register(leaf, 1, PM_XMIT_WAIT))
		manager_step(sm);
	model_count(leaf, 1, PM_XMIT_WAIT, UINT64_C(6) << 29);
	manager_stop(sm);
	fail_over();
	sweep();
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, UINT64_C(6) << 29, true);
}

START_TEST(a_full_counter_that_the_old_master_cleared_beats_an_older_exact_total)
{
	start_pair();
	add_errors(1000);
	sweep();
	manager_clear_counters(sm);
	manager_clear_counters(other_sm);
	manager_sweep(other_sm);
	add_errors(70000);
	sweep();
	manager_crash(sm);
	fail_over();
	manager_stop(sm);
	sm->inherits = NULL;
	sweep();
	EXPECT_ERRORS_AT_LEAST(64535);
}

START_TEST(counts_between_the_standbys_clear_counters_and_a_set_leave_a_mark)
{
	start_pair();
	sm->disk_us = 50000;
	add_errors(40000);
	begin_sweep();
	while (pm_sweep_phase(sm->sweep) != PM_PHASE_SAVING)
		manager_step(sm);
	world_wait(world, 5);
	manager_clear_counters(other_sm);
	add_errors(9000);
	manager_finish(sm);
	manager_stop(sm);
	fail_over();
	sweep();
	EXPECT_ERRORS_AT_LEAST(0);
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

/* By the clocks, the old master's Set is no earlier than the clear_counters. */
START_TEST(a_set_that_the_clocks_put_after_clear_counters_leaves_a_mark)
{
	start_pair();
	manager_sweep(other_sm);
	add_errors(60000);
	sweep();
	manager_stop(sm);
	fail_over();
	spine->absent = true;
	if (_i)
		sweep();
	else
		manager_look(sm);
	manager_forget_absent(sm);
	manager_clear_counters(sm);
	add_errors(5);
	sweep();
	if (_i)
		world_step_clock(world, -3600);
	manager_stop(sm);
	sweep();
	EXPECT_ERRORS_AT_LEAST(5);
}

/* The second pass reads the port again, but the reading does not count as a whole one. */
START_TEST(a_reading_for_a_set_that_is_not_sent_is_later_than_the_standbys_clear_counters)
{
	start_pair();
	sweep();
	manager_sweep(other_sm);
	sm->disk_us = 50000;
	add_errors(40000);
	begin_sweep();
	while (pm_sweep_phase(sm->sweep) != PM_PHASE_SAVING)
		manager_step(sm);
	world_wait(world, 5);
	manager_clear_counters(other_sm);
	model_count(leaf, 1, PM_XMIT_WAIT, 42);
	sm->config.clears = PM_CLEARS_NEVER;
	manager_finish(sm);
	sm->saving.inherit_pending = true;
	pm_saving_ask(&sm->saving, PM_TASK_INHERIT, world->now.mono_us);
	world_wait(world, 100);
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, 0, true);
}

START_TEST(a_port_that_only_the_standby_read_follows_clear_counters)
{
	start_pair();
	model_count(leaf, 1, PM_RCV_DATA, 70);
	manager_sweep(other_sm);
	leaf->ports[1].mute = true;
	sweep();
	manager_clear_counters(sm);
	manager_sweep(other_sm);
	manager_stop(sm);
	fail_over();
	sweep();
	leaf->ports[1].mute = false;
	model_count(leaf, 1, PM_RCV_DATA, 5);
	sweep();
	EXPECT(sm, leaf, 1, PM_RCV_DATA, 5, true);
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

/* The master has 60,000, exact. The standby has 60,020, marked. It takes over with no reading. */
static void fail_over_unread(void)
{
	start_pair();
	add_errors(50000);
	manager_sweep(other_sm);
	add_errors(10000);
	sweep();
	add_errors(10020);
	manager_sweep(other_sm);
	manager_stop(sm);
	leaf->ports[1].mute = true;
	fail_over();
	sweep();
	EXPECT_ERRORS_AT_LEAST(60020);
}

static void read_again(void)
{
	leaf->ports[1].mute = false;
	sweep();
}

enum meanwhile { NOTHING, RESTART, HAND_BACK, MEANWHILES };

START_TEST(a_port_that_is_unread_at_a_failover_keeps_the_larger_total_with_its_mark)
{
	fail_over_unread();
	if (_i != NOTHING)
		manager_stop(sm);
	if (_i == HAND_BACK) {
		manager_start(other_sm);
		fail_over();
	}
	sweep();
	add_errors(1);
	read_again();
	EXPECT_ERRORS_AT_LEAST(60021);
}

START_TEST(that_mark_stays_if_the_counter_has_filled_or_been_reset_meanwhile)
{
	model_count(leaf, 1, PM_RCV_DATA, 100);
	fail_over_unread();
	if (_i)
		model_wipe(leaf, 1, MODEL_COUNTER_SET);
	add_errors(60000);
	read_again();
	EXPECT_ERRORS_AT_LEAST(_i ? 110000 : 115535);
}

START_TEST(clear_counters_before_that_reading_drops_the_old_masters_total_too)
{
	fail_over_unread();
	manager_clear_counters(sm);
	add_errors(1);
	read_again();
	EXPECT_ERRORS(1);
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

void add_failover_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    counts_after_clear_counters_on_both_outlive_a_restart_or_failover, 0,
			    2 * CLEAR_ORDERS);
	tcase_add_test(tests, errors_between_two_runs_of_clear_counters_are_left_out_or_marked);
	tcase_add_test(tests,
		       a_set_of_just_what_clear_counters_dropped_hides_nothing_from_the_standby);
	tcase_add_test(tests,
		       a_reading_held_over_clears_of_one_millisecond_is_older_than_all_of_them);
	tcase_add_loop_test(tests, half_a_reading_that_shows_a_reset_keeps_the_inherited_traffic, 0,
			    2);
	tcase_add_test(tests, an_overtaken_set_after_the_standbys_clear_counters_leaves_a_mark);
	tcase_add_test(tests,
		       a_full_counter_that_the_old_master_cleared_beats_an_older_exact_total);
	tcase_add_test(tests, counts_between_the_standbys_clear_counters_and_a_set_leave_a_mark);
	tcase_add_test(tests, a_clear_counters_after_the_clock_was_set_back_still_wins);
	tcase_add_loop_test(tests, a_set_that_the_clocks_put_after_clear_counters_leaves_a_mark, 0,
			    2);
	tcase_add_test(
		tests,
		a_reading_for_a_set_that_is_not_sent_is_later_than_the_standbys_clear_counters);
	tcase_add_test(tests, a_port_that_only_the_standby_read_follows_clear_counters);
	tcase_add_test(tests, a_port_that_goes_unread_across_a_failover_stays_exact);
	tcase_add_loop_test(
		tests, a_port_that_is_unread_at_a_failover_keeps_the_larger_total_with_its_mark, 0,
		MEANWHILES);
	tcase_add_loop_test(
		tests, that_mark_stays_if_the_counter_has_filled_or_been_reset_meanwhile, 0, 2);
	tcase_add_test(tests, clear_counters_before_that_reading_drops_the_old_masters_total_too);
	tcase_add_loop_test(tests, new_errors_are_reported_whatever_moves_the_db_meanwhile, 0, 40);
	tcase_add_test(tests, a_standby_sends_no_set_and_marks_what_it_missed);
	tcase_add_test(tests, failover_and_handing_back);
	tcase_add_test(tests, inheriting_again_adds_nothing);
	tcase_add_test(tests, inherited_totals_survive_a_stop_before_the_first_sweep);
	tcase_add_test(tests, clear_counters_on_the_old_master_holds_on_the_new);
}
