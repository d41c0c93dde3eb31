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

START_TEST(a_full_disk_does_not_stop_clears)
{
	sm->disk_full = true;
	for (uint32_t i = 0; i < 3; i++) {
		add_errors(60000);
		sweep();
	}
	EXPECT_ERRORS(180000);
}

START_TEST(traffic_cleared_after_the_last_save_is_marked_after_a_crash)
{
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
	EXPECT(sm, leaf, 1, PM_XMIT_WAIT, 20, true);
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

/* Both have read 60,000 errors, and the master has cleared them. */
static void sweep_with_standby(void)
{
	manager_start(other_sm);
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
	sm->policy = PM_CLEAR_AFTER_SAVE;
	old->policy = PM_CLEAR_NOTHING;
	manager_inherit(sm, &old->file);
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
		manager_inherit(sm, &other_sm->file);
		sweep();
		EXPECT_ERRORS(60000);
	}
}

START_TEST(inherited_totals_survive_a_stop_before_the_first_sweep)
{
	manager_start(other_sm);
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

/* As after a slow disk: the two sets of accounts have no reading in common. */
START_TEST(a_state_file_that_is_read_after_we_have_cleared)
{
	uint64_t later = _i ? 50000 : 62000;

	add_errors(60000);
	sweep();
	manager_stop(sm);

	struct state_file file = sm->file;

	sm->file = (struct state_file){ 0 };
	sm->disk_full = true;
	add_errors(later);
	sweep();
	sm->file = file;
	manager_inherit(sm, &sm->file);
	sweep();

	struct pm_port_view view = manager_view(sm, leaf, 1);

	ck_assert(view.total[PM_SYMBOL_ERR] == 60000 + later ||
		  view.lower_bound & PM_BIT(PM_SYMBOL_ERR));
}

void add_restart_tests(TCase *tests)
{
	tcase_add_test(tests, a_restart_keeps_what_was_cleared);
	tcase_add_loop_test(tests, a_crash_at_any_instant_of_a_sweep_that_clears, 0, 40);
	tcase_add_loop_test(tests, a_clean_stop_at_any_instant_marks_nothing, 0, 40);
	tcase_add_test(tests, a_crash_between_save_and_clear_then_more_errors);
	tcase_add_test(tests, a_full_disk_does_not_stop_clears);
	tcase_add_loop_test(tests, traffic_cleared_after_the_last_save_is_marked_after_a_crash, 0,
			    2);
	tcase_add_loop_test(tests, a_state_file_that_is_read_after_we_have_cleared, 0, 2);
	tcase_add_test(tests, a_node_leaves_and_returns);
	tcase_add_test(tests, a_standby_sends_no_set_and_marks_what_it_missed);
	tcase_add_test(tests, failover_and_handing_back);
	tcase_add_test(tests, inheriting_again_adds_nothing);
	tcase_add_test(tests, inherited_totals_survive_a_stop_before_the_first_sweep);
	tcase_add_test(tests, clear_counters_on_the_old_master_holds_on_the_new);
}
