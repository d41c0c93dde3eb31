/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Totals are exact or marked, whatever the device or the fabric does. */
#include "scenarios.h"

#define BILLION UINT64_C(1000000000)

START_TEST(only_the_full_counter_is_cleared)
{
	add_errors(50000);
	model_count(leaf, 1, PM_LINK_DOWNED, 3);
	sweep();
	add_errors(10);
	sweep();
	EXPECT_ERRORS(50010);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 10);
	ck_assert_uint_eq(model_register(leaf, 1, PM_LINK_DOWNED), 3);
}

START_TEST(every_narrow_counter_is_cleared_at_half_its_range)
{
	uint32_t id = (uint32_t)_i;
	uint64_t half = UINT64_C(1) << model_narrow_bits(id) >> 1;

	leaf->capabilities = half ? MODEL_XMIT_WAIT | MODEL_QP1_DROPPED : MODEL_LEGACY;
	model_count(leaf, 1, id, half ? half - 1 : BILLION * BILLION);
	sweep();
	ck_assert_uint_eq(leaf->tally.sets, 0);
	model_count(leaf, 1, id, 1);
	sweep();
	ck_assert_uint_eq(leaf->tally.sets, half != 0);
	ck_assert_uint_eq(leaf->ports[1].narrow[id], 0);
	EXPECT_EXACT(leaf, 1, id, leaf->ports[1].truth[id]);
}

START_TEST(errors_are_cleared_on_a_port_whose_traffic_is_cleared_at_every_sweep)
{
	leaf->capabilities = MODEL_XMIT_WAIT;
	for (uint64_t round = 1; round <= 4; round++) {
		model_count(leaf, 1, PM_XMIT_WAIT, 3 * BILLION);
		add_errors(40000);
		sweep();
		EXPECT_ERRORS(round * 40000);
		EXPECT_EXACT(leaf, 1, PM_XMIT_WAIT, round * 3 * BILLION);
	}
}

START_TEST(someone_clears_one_counter)
{
	add_errors(120);
	model_count(leaf, 1, PM_RCV_ERR, 9);
	sweep();
	model_wipe(leaf, 1, PM_BIT(PM_SYMBOL_ERR));
	sweep();
	EXPECT_ERRORS_AT_LEAST(120);
	EXPECT_EXACT(leaf, 1, PM_RCV_ERR, 9);
}

START_TEST(counting_goes_on_after_an_outside_clear)
{
	leaf->capabilities = _i ? MODEL_MODERN : MODEL_LEGACY;
	add_errors(100);
	sweep();
	model_wipe(leaf, 1, MODEL_COUNTER_SET);
	add_errors(5);
	sweep();
	EXPECT_ERRORS_AT_LEAST(105);
}

START_TEST(any_fault_strikes_our_clear_twice)
{
	add_errors(60000);
	plan((enum model_fault)_i, MODEL_SET, 2);
	for (uint32_t i = 0; i < 4; i++) {
		sweep();
		EXPECT_ERRORS(60000);
	}
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
}

START_TEST(a_clear_that_may_have_been_overtaken_marks_the_total)
{
	add_errors(40000);
	plan(MODEL_LOST_REPLY, MODEL_SET, 1);
	begin_sweep();
	while (model_register(leaf, 1, PM_SYMBOL_ERR))
		manager_step(sm);
	add_errors(45000);
	manager_finish(sm);
	EXPECT_ERRORS_AT_LEAST(45000);
}

START_TEST(sweeps_back_to_back)
{
	sm->config.period_ms = 1;
	add_errors(50000);
	sweep();
	manager_begin(sm);
	manager_finish(sm);
	EXPECT_ERRORS(50000);
	ck_assert_uint_eq(leaf->tally.sets, 1);
}

START_TEST(a_bad_reply_is_counted_and_not_believed)
{
	add_errors(50);
	sweep();
	plan((enum model_fault)_i, MODEL_GET, 1);
	sweeps(2);
	EXPECT_ERRORS(50);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), _i != MODEL_ZEROS);
}

START_TEST(late_and_second_replies_are_ignored)
{
	sm->config.period_ms = 1;
	sm->config.mad_retries = 0;
	for (uint32_t i = 0; i < 200; i++) {
		add_errors(1);
		plan(i % 2 ? MODEL_LATE_REPLY : MODEL_DUPLICATE_REPLY, MODEL_GET, 1);
		sweep();
	}
	sweep();
	EXPECT_ERRORS(200);
}

START_TEST(a_full_counter_is_a_lower_bound)
{
	leaf->capabilities = _i ? MODEL_MODERN : MODEL_LEGACY;
	leaf->quirks = MODEL_WIDE_STICKS;
	add_errors(70000);
	sweeps(2);
	EXPECT_ERRORS_AT_LEAST(65535);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_LOWER_BOUNDS), 1);
}

START_TEST(a_counter_that_will_not_clear)
{
	leaf->unclearable = PM_BIT(PM_SYMBOL_ERR);
	add_errors(60000);
	sweeps(1000);
	EXPECT_ERRORS(60000);
	ck_assert_uint_le(leaf->tally.sets, 8);
	ck_assert_uint_eq(manager_log_lines(sm, "does not clear"), 1);
	leaf->unclearable = 0;
	sweeps(1100);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
}

START_TEST(shared_data_registers_are_left_alone)
{
	leaf->quirks = MODEL_SHARED_DATA;
	for (uint64_t round = 1; round <= 3; round++) {
		add_errors(60000);
		model_count(leaf, 1, PM_XMIT_DATA, 3 * BILLION);
		sweep();
		EXPECT_ERRORS(round * 60000);
		EXPECT_EXACT(leaf, 1, PM_XMIT_DATA, round * 3 * BILLION);
	}
}

START_TEST(data_comes_from_the_wide_register)
{
	sweep();
	model_count(leaf, 1, PM_XMIT_DATA, 25 * BILLION);
	sweep();
	EXPECT_EXACT(leaf, 1, PM_XMIT_DATA, 25 * BILLION);
	ck_assert_double_eq_tol(manager_view(sm, leaf, 1).xmit_bytes * 10, 100e9, 1e8);
}

START_TEST(wide_error_counters_need_no_clear)
{
	leaf->capabilities = MODEL_MODERN;
	add_errors(5 * BILLION);
	sweep();
	ck_assert_uint_eq(mads_of_sweep(leaf), 2);
	EXPECT_ERRORS(5 * BILLION);
	ck_assert_uint_eq(leaf->tally.sets, 0);
}

START_TEST(more_clears_than_the_window)
{
	struct model_node *big = add_switch(100, MODEL_LEGACY);

	sm->config.window = 2;
	sm->file = _i ? sm->file : NULL;
	for (uint32_t number = 1; number <= 100; number++)
		model_count(big, number, PM_SYMBOL_ERR, 60000);
	sweep();
	ck_assert_uint_eq(big->tally.sets, 100);
	ck_assert_uint_eq(mads_of_sweep(big), 200);
	for (uint32_t number = 1; number <= 100; number++) {
		EXPECT_EXACT(big, number, PM_SYMBOL_ERR, 60000);
		ck_assert_uint_eq(model_register(big, number, PM_SYMBOL_ERR), 0);
	}
}

/* Each counter has a value of its own, so that two fields cannot pass for each other. */
static void count_everything(struct model_node *node, uint32_t number)
{
	for (uint32_t id = 0; id < MODEL_COUNTERS; id++) {
		uint64_t most = PM_MIN(model_register_max(node, id), BILLION * BILLION);

		model_count(node, number, id, most / 2 - id % (most / 2 + 1));
	}
}

static void expect_everything(struct model_node *node, uint32_t number)
{
	pm_set offered = model_offered(node);

	ck_assert_uint_eq(manager_view(sm, node, number).known, offered);
	for (uint32_t id = 0; id < MODEL_COUNTERS; id++)
		EXPECT_EXACT(node, number, id,
			     offered & PM_BIT(id) ? node->ports[number].truth[id] : 0);
}

START_TEST(every_mix_of_capabilities)
{
	static const uint32_t bits[] = { MODEL_EXTENDED,    MODEL_EXTENDED_NO_UNICAST,
					 MODEL_XMIT_WAIT,   MODEL_QP1_DROPPED,
					 MODEL_WIDE_ERRORS, MODEL_ALL_PORTS };

	leaf->capabilities = 0;
	leaf->quirks = MODEL_NO_PORT_ECHO;
	PM_FOR_EACH_BIT(bit, (uint32_t)_i)
		leaf->capabilities |= bits[bit];
	count_everything(leaf, 2);
	sweep();
	expect_everything(leaf, 2);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(port_0_only_if_enhanced)
{
	leaf->first_number = 0;
	count_everything(leaf, 0);
	sweep();
	expect_everything(leaf, 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(a_redirect_is_followed_until_it_ends)
{
	world->fabric.pkeys[1] = 0x8001;
	model_redirect(&world->fabric, leaf, 1);
	add_errors(60000);
	sweep();
	EXPECT_ERRORS(60000);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 0);
	ck_assert_uint_eq(mads_of_sweep(leaf), 4);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
	leaf->redirect.qp = 0;
	add_errors(1);
	sweeps(3);
	EXPECT_ERRORS(60001);
}

/* Each try at a silent node goes to another port, which has a redirect of its own. */
START_TEST(a_switch_whose_redirect_has_ended_is_soon_read_whole)
{
	struct model_node *wide = add_switch(36, leaf->capabilities);

	model_redirect(&world->fabric, wide, 0);
	sweep();
	wide->redirect.qp = 0;
	for (uint32_t number = 1; number <= 36; number++)
		model_count(wide, number, PM_SYMBOL_ERR, number);
	sweeps(3);
	for (uint32_t number = 1; number <= 36; number++)
		EXPECT_EXACT(wide, number, PM_SYMBOL_ERR, number);
}

START_TEST(tids_wrap)
{
	sm->serial = (_i ? UINT32_MAX : 1U << 20) - 20;
	for (uint32_t i = 0; i < 10; i++) {
		add_errors(40000);
		sweep();
	}
	EXPECT_ERRORS(400000);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(hardware_clears_never)
{
	sm->config.clears = PM_CLEARS_NEVER;
	add_errors(60000);
	sweeps(2);
	EXPECT_ERRORS(60000);
	add_errors(60000);
	sweep();
	EXPECT_ERRORS_AT_LEAST(65535);
	ck_assert_uint_eq(leaf->tally.sets, 0);
}

START_TEST(new_firmware_with_other_registers_doubles_nothing)
{
	world->unjudged = true;
	add_errors(60000);
	sweep();
	leaf->absent = true;
	sweep();
	leaf->absent = false;
	leaf->capabilities = MODEL_MODERN;
	sweep();
	add_errors(7);
	sweep();
	EXPECT_ERRORS_AT_LEAST(60007);
}

START_TEST(clear_counters_leaves_the_hardware_alone)
{
	add_errors(70000);
	sweep();
	add_errors(100);
	sweep();
	manager_clear_counters(sm);
	add_errors(5);
	sweep();
	EXPECT_ERRORS(5);
	ck_assert_uint_eq(model_register(leaf, 1, PM_SYMBOL_ERR), 105);
}

void add_total_tests(TCase *tests)
{
	tcase_add_test(tests, only_the_full_counter_is_cleared);
	tcase_add_loop_test(tests, every_narrow_counter_is_cleared_at_half_its_range, 0,
			    MODEL_COUNTERS);
	tcase_add_test(tests, errors_are_cleared_on_a_port_whose_traffic_is_cleared_at_every_sweep);
	tcase_add_test(tests, someone_clears_one_counter);
	tcase_add_loop_test(tests, counting_goes_on_after_an_outside_clear, 0, 2);
	tcase_add_loop_test(tests, any_fault_strikes_our_clear_twice, MODEL_LOST_REQUEST,
			    MODEL_UNSUPPORTED + 1);
	tcase_add_test(tests, a_clear_that_may_have_been_overtaken_marks_the_total);
	tcase_add_test(tests, sweeps_back_to_back);
	tcase_add_loop_test(tests, a_bad_reply_is_counted_and_not_believed, MODEL_NEVER_COMPLETES,
			    MODEL_UNSUPPORTED + 1);
	tcase_add_test(tests, late_and_second_replies_are_ignored);
	tcase_add_loop_test(tests, a_full_counter_is_a_lower_bound, 0, 2);
	tcase_add_test(tests, a_counter_that_will_not_clear);
	tcase_add_test(tests, shared_data_registers_are_left_alone);
	tcase_add_test(tests, data_comes_from_the_wide_register);
	tcase_add_test(tests, wide_error_counters_need_no_clear);
	tcase_add_loop_test(tests, more_clears_than_the_window, 0, 2);
	tcase_add_loop_test(tests, every_mix_of_capabilities, 0, 64);
	tcase_add_test(tests, port_0_only_if_enhanced);
	tcase_add_test(tests, a_redirect_is_followed_until_it_ends);
	tcase_add_test(tests, a_switch_whose_redirect_has_ended_is_soon_read_whole);
	tcase_add_loop_test(tests, tids_wrap, 0, 2);
	tcase_add_test(tests, hardware_clears_never);
	tcase_add_test(tests, new_firmware_with_other_registers_doubles_nothing);
	tcase_add_test(tests, clear_counters_leaves_the_hardware_alone);
}
