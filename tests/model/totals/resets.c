/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Ports that are reset behind our back, and replies that only look like that. */
#include "scenarios.h"

#define TRAFFIC UINT64_C(1000000)

static const uint32_t kinds[] = { MODEL_NARROW, MODEL_LEGACY, MODEL_MODERN };

static void sweep_busy_port(void)
{
	model_count(leaf, 1, PM_RCV_DATA, TRAFFIC);
	add_errors(100);
	sweep();
}

START_TEST(a_fall_of_traffic_gives_away_a_reset_that_errors_have_overtaken)
{
	leaf->capabilities = kinds[_i];
	model_count(leaf, 1, PM_LINK_DOWNED, 1);
	sweep_busy_port();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	model_count(leaf, 1, PM_RCV_DATA, 5);
	model_count(leaf, 1, PM_LINK_DOWNED, 1);
	model_count(leaf, 1, PM_RCV_ERR, 3);
	add_errors(150);
	sweep();
	EXPECT_ERRORS_AT_LEAST(150);
	EXPECT(sm, leaf, 1, PM_LINK_DOWNED, 1, true);
	EXPECT_EXACT(leaf, 1, PM_RCV_ERR, 3);
}

START_TEST(a_reset_marks_a_wide_counter_that_is_back_at_the_narrow_maximum)
{
	leaf->capabilities = MODEL_MODERN;
	model_count(leaf, 1, PM_LINK_INTEGRITY, 15);
	sweep_busy_port();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	model_count(leaf, 1, PM_RCV_DATA, 5);
	model_count(leaf, 1, PM_LINK_INTEGRITY, 15);
	sweep();
	model_count(leaf, 1, PM_LINK_INTEGRITY, 1);
	sweep();
	EXPECT(sm, leaf, 1, PM_LINK_INTEGRITY, 16, true);
}

START_TEST(a_fall_of_one_error_counter_gives_away_a_clear_of_them_all)
{
	uint64_t years_of_traffic = UINT64_C(1) << 55;

	model_count(leaf, 1, PM_RCV_DATA, years_of_traffic);
	model_count(leaf, 1, PM_RCV_ERR, 9);
	add_errors(100);
	sweep();
	model_wipe(leaf, 1, PM_ERROR_SET);
	model_count(leaf, 1, PM_RCV_DATA, 1);
	add_errors(150);
	sweep();
	EXPECT_ERRORS_AT_LEAST(150);
	EXPECT_EXACT(leaf, 1, PM_RCV_DATA, years_of_traffic + 1);
}

START_TEST(a_standby_tells_a_reset_from_the_clears_of_its_master)
{
	pm_set data = _i ? PM_DATA_SET : PM_BIT(PM_RCV_DATA) | PM_BIT(PM_XMIT_DATA);

	sm->is_master = false;
	leaf->capabilities = MODEL_NARROW;
	PM_FOR_EACH_BIT(id, PM_DATA_SET)
		model_count(leaf, 1, id, TRAFFIC);
	sweep_busy_port();
	model_wipe(leaf, 1, data);
	add_errors(50);
	sweep();
	EXPECT(sm, leaf, 1, PM_SYMBOL_ERR, 150, _i);
}

START_TEST(our_own_clear_of_traffic_marks_no_errors)
{
	leaf->capabilities = MODEL_NARROW;
	model_count(leaf, 1, PM_RCV_DATA, UINT64_C(3) << 30);
	sweep_busy_port();
	sweep_busy_port();
	EXPECT_ERRORS(200);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_LOWER_BOUNDS), 0);
}

START_TEST(replies_of_zeros_for_up_to_a_sweep_change_nothing)
{
	bool whole_sweep = _i % 2;

	leaf->capabilities = kinds[_i / 2];
	sm->config.per_node = 1;
	sweep_busy_port();
	leaf->plan =
		(struct model_plan){ .fault = MODEL_ZEROS, .count = whole_sweep ? UINT32_MAX : 1 };
	sweep();
	ck_assert_int_eq(manager_view(sm, leaf, 1).stale, whole_sweep);
	leaf->plan.count = 0;
	sweep();
	EXPECT_ERRORS(100);
	EXPECT_EXACT(leaf, 1, PM_RCV_DATA, TRAFFIC);
	ck_assert_uint_eq(manager_log_lines(sm, ":"), 0);
}

START_TEST(zeros_in_place_of_a_first_reply_do_not_make_old_errors_new)
{
	leaf->plan = (struct model_plan){ .fault = MODEL_ZEROS,
					  .attribute = _i ? IB_GSI_PORT_COUNTERS : CLASS_PORT_INFO,
					  .count = 1 };
	sweep_busy_port();
	sweep();
	EXPECT_ERRORS(100);
	ck_assert_uint_eq(manager_view(sm, leaf, 1).known, model_offered(leaf));
	ck_assert_uint_eq(manager_log_lines(sm, ":"), 0);
}

START_TEST(zeros_after_a_lost_clear_do_not_pass_for_its_effect)
{
	add_errors(60000);
	plan(MODEL_LOST_REQUEST, MODEL_SET, 1);
	begin_sweep();
	while (leaf->plan.count)
		manager_step(sm);
	world_wait(world, 100);
	plan(MODEL_ZEROS, MODEL_GET, 1);
	manager_finish(sm);
	sweep();
	EXPECT_ERRORS(60000);
}

START_TEST(an_idle_port_that_really_was_reset_is_believed_at_the_next_sweep)
{
	leaf->capabilities = MODEL_MODERN;
	sweep_busy_port();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	sweeps(2);
	ck_assert(!manager_view(sm, leaf, 1).stale);
	add_errors(150);
	sweep();
	EXPECT_ERRORS_AT_LEAST(250);
}

START_TEST(errors_that_overtake_zeros_which_were_not_believed_are_marked)
{
	leaf->capabilities = MODEL_MODERN;
	sweep_busy_port();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	sweep();
	model_count(leaf, 1, PM_RCV_DATA, 2 * TRAFFIC);
	add_errors(150);
	sweep();
	EXPECT_ERRORS_AT_LEAST(150);
}

START_TEST(a_reset_beside_our_own_clear_marks_the_counter_that_we_cleared)
{
	sm->file = NULL;
	sweep_busy_port();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	add_errors(40000);
	sweeps(2);
	EXPECT_ERRORS_AT_LEAST(40000);
}

/* The port carries on, so this is no reboot. */
START_TEST(a_clear_by_another_tool_marks_counters_that_were_zero)
{
	leaf->capabilities = kinds[_i % 3];
	sm->is_master = _i < 3;
	model_count(leaf, 1, PM_RCV_ERR, 9);
	model_count(leaf, 1, PM_XMIT_DISCARDS, 4);
	sweep();
	add_errors(60000);
	model_wipe(leaf, 1, PM_ERROR_SET);
	model_count(leaf, 1, PM_RCV_DATA, 1);
	sweep();
	EXPECT_ERRORS_AT_LEAST(0);
	EXPECT_EXACT(leaf, 2, PM_SYMBOL_ERR, 0);
	ck_assert_uint_eq(manager_log_lines(sm, "another tool is clearing"), 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_OUTSIDE_CLEARS), 1);
}

START_TEST(the_policy_full_clears_only_a_counter_that_has_stayed_full)
{
	sm->is_master = false;
	sm->config.clears = PM_CLEARS_FULL;
	add_errors(60000);
	sweeps(3);
	add_errors(60000);
	sweep();
	ck_assert_uint_eq(sm->wire.tally.sets, 0);
	sweep();
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
	add_errors(7);
	sweep();
	EXPECT_ERRORS_AT_LEAST(65535 + 7);
	ck_assert_uint_eq(manager_log_lines(sm, "counter_stuck"), 0);
}

void add_reset_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_clear_by_another_tool_marks_counters_that_were_zero, 0, 6);
	tcase_add_test(tests, the_policy_full_clears_only_a_counter_that_has_stayed_full);
	tcase_add_test(tests, a_reset_beside_our_own_clear_marks_the_counter_that_we_cleared);
	tcase_add_loop_test(tests, a_fall_of_traffic_gives_away_a_reset_that_errors_have_overtaken,
			    0, 3);
	tcase_add_test(tests, a_reset_marks_a_wide_counter_that_is_back_at_the_narrow_maximum);
	tcase_add_test(tests, a_fall_of_one_error_counter_gives_away_a_clear_of_them_all);
	tcase_add_loop_test(tests, a_standby_tells_a_reset_from_the_clears_of_its_master, 0, 2);
	tcase_add_test(tests, our_own_clear_of_traffic_marks_no_errors);
	tcase_add_loop_test(tests, replies_of_zeros_for_up_to_a_sweep_change_nothing, 0, 6);
	tcase_add_loop_test(tests, zeros_in_place_of_a_first_reply_do_not_make_old_errors_new, 0,
			    2);
	tcase_add_test(tests, zeros_after_a_lost_clear_do_not_pass_for_its_effect);
	tcase_add_test(tests, an_idle_port_that_really_was_reset_is_believed_at_the_next_sweep);
	tcase_add_test(tests, errors_that_overtake_zeros_which_were_not_believed_are_marked);
}
