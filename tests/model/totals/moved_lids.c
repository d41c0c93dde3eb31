/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* No total takes in another port's counts, whenever a LID moves. */
#include "scenarios.h"

/* With the topology that it has. */
static void sweep_unaware(void)
{
	manager_begin(sm);
	manager_finish(sm);
}

static void expect_own_errors(uint64_t count)
{
	EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, count);
	EXPECT_EXACT(spine, 1, PM_SYMBOL_ERR, 0);
}

/* The sweep has fewer events than the loop has rounds, so every instant of it is tried. */
START_TEST(two_nodes_swap_lids_at_any_instant_of_a_sweep)
{
	sm->is_master = _i % 2;
	sm->config.window = 1;
	model_count(host, 1, PM_SYMBOL_ERR, 20000);
	sweep();
	begin_sweep();
	for (int event = 0; event < _i / 2 && sm->sweeping; event++)
		manager_step(sm);
	ck_assert(_i < 38 || !sm->sweeping);
	world_swap_lids(world, host, spine);
	manager_finish(sm);
	sweep_unaware();
	expect_own_errors(20000);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 2);
	ck_assert_uint_eq(manager_log_lines(sm, "is now another port's"), 2);
	model_count(host, 1, PM_SYMBOL_ERR, 5);
	sweep();
	expect_own_errors(20005);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
}

START_TEST(capabilities_that_came_from_another_node_are_asked_for_again)
{
	sm->is_master = false;
	spine->capabilities = MODEL_MODERN;
	model_count(host, 1, PM_SYMBOL_ERR, 20000);
	manager_start(sm);
	world_swap_lids(world, host, spine);
	sweep_unaware();
	sweep();
	expect_own_errors(20000);
	ck_assert_uint_eq(manager_view(sm, host, 1).known, model_offered(host));
}

START_TEST(no_clear_goes_to_a_lid_that_has_moved)
{
	sm->is_master = false;
	sm->config.clears = PM_CLEARS_ALWAYS;
	sm->file = _i ? sm->file : NULL;
	sweep();
	model_count(host, 1, PM_SYMBOL_ERR, 60000);
	world_swap_lids(world, host, spine);
	sweep_unaware();
	ck_assert_uint_eq(sm->wire.tally.sets, 0);
	sweep();
	expect_own_errors(60000);
	ck_assert_uint_eq(model_register(host, 1, PM_SYMBOL_ERR), 0);
}

static void sweep_with_both_away_at_the_check(void)
{
	manager_begin(sm);
	while (pm_sweep_phase(sm->sweep) != PM_PHASE_CHECKING)
		manager_step(sm);
	host->absent = spine->absent = true;
	manager_finish(sm);
	host->absent = spine->absent = false;
}

START_TEST(nodes_that_swap_lids_and_leave_before_the_check_are_not_booked)
{
	bool have_left_before = _i;

	sm->is_master = false;
	sm->check_us = 50000;
	sweep();
	if (have_left_before)
		sweep_with_both_away_at_the_check();
	model_count(host, 1, PM_SYMBOL_ERR, 20000);
	world_swap_lids(world, host, spine);
	sweep_with_both_away_at_the_check();
	expect_own_errors(0);
	sweep();
	expect_own_errors(20000);
}

START_TEST(a_port_that_never_answers_the_check_is_read_twice_only_the_first_time)
{
	uint64_t mads[3];

	sm->is_master = false;
	sweep();
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(mads); i++) {
		uint64_t before = manager_figure(sm, PM_STAT_MADS);

		sm->check_fails = i;
		model_count(host, 1, PM_SYMBOL_ERR, 5);
		sweep();
		expect_own_errors(UINT64_C(5) * (i + 1));
		mads[i] = manager_figure(sm, PM_STAT_MADS) - before;
	}
	ck_assert_uint_ge(mads[1], 2 * mads[0]);
	ck_assert_uint_eq(mads[2], mads[0]);
}

START_TEST(a_failed_check_stops_the_counting_only_on_a_sign_of_a_move)
{
	sm->is_master = false;
	sm->check_fails = true;
	model_count(host, 1, PM_SYMBOL_ERR, 20000);
	sweep();
	expect_own_errors(20000);
	world_swap_lids(world, host, spine);
	sweep_unaware();
	expect_own_errors(20000);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 4);
}

START_TEST(a_lid_that_falls_silent_is_such_a_sign_until_the_next_topology)
{
	sm->is_master = false;
	sm->check_fails = true;
	model_count(host, 1, PM_SYMBOL_ERR, 20000);
	sweep();
	world_swap_lids(world, host, spine);
	spine->silent = true;
	for (uint32_t i = 0; i < 5; i++)
		sweep_unaware();
	expect_own_errors(20000);
}

START_TEST(a_fall_under_a_failing_check_counts_after_the_next_topology)
{
	sm->is_master = false;
	sm->check_fails = true;
	add_errors(100);
	sweep();
	model_wipe(leaf, 1, PM_ERROR_SET);
	add_errors(5);
	sweeps(2);
	EXPECT_ERRORS_AT_LEAST(105);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
}

START_TEST(traffic_that_outruns_the_link_is_such_a_sign)
{
	sm->is_master = false;
	sm->check_fails = true;
	sweep();
	model_count(host, 1, PM_RCV_DATA, UINT64_C(1) << 50);
	world_swap_lids(world, host, spine);
	sweep_unaware();
	EXPECT_EXACT(spine, 1, PM_RCV_DATA, 0);
}

void add_moved_lid_tests(TCase *tests)
{
	tcase_add_loop_test(tests, two_nodes_swap_lids_at_any_instant_of_a_sweep, 0, 40);
	tcase_add_test(tests, capabilities_that_came_from_another_node_are_asked_for_again);
	tcase_add_loop_test(tests, no_clear_goes_to_a_lid_that_has_moved, 0, 2);
	tcase_add_loop_test(tests, nodes_that_swap_lids_and_leave_before_the_check_are_not_booked,
			    0, 2);
	tcase_add_test(tests,
		       a_port_that_never_answers_the_check_is_read_twice_only_the_first_time);
	tcase_add_test(tests, a_failed_check_stops_the_counting_only_on_a_sign_of_a_move);
	tcase_add_test(tests, a_lid_that_falls_silent_is_such_a_sign_until_the_next_topology);
	tcase_add_test(tests, a_fall_under_a_failing_check_counts_after_the_next_topology);
	tcase_add_test(tests, traffic_that_outruns_the_link_is_such_a_sign);
}
