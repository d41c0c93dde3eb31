/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One port, polled by itself between sweeps. */
#include "scenarios.h"

/* With no watch, which would look at the rest of the switch before an alert. */
static void spot_poll(const struct model_node *node, uint32_t number)
{
	sm->config.watch_ms = 0;
	world_wait(world, 1000);
	ck_assert(manager_begin_spot(sm, node, number));
	manager_finish(sm);
}

START_TEST(a_spot_poll_reads_and_judges_one_port_and_is_no_sweep)
{
	sweep();
	add_errors(200);
	model_count(spine, 1, PM_SYMBOL_ERR, 200);

	uint64_t mads = manager_figure(sm, PM_STAT_MADS),
		 ended = manager_figure(sm, PM_STAT_SWEEP_END_MS);

	spot_poll(leaf, 1);
	EXPECT_ERRORS(200);
	EXPECT_EXACT(spine, 1, PM_SYMBOL_ERR, 0);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised"), 1);
	/* Errors, traffic, and what else a legacy port has; the fabric has five ports. */
	ck_assert_uint_le(manager_figure(sm, PM_STAT_MADS) - mads, 3);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SWEEPS), 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SWEEP_END_MS), ended);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	sweep();
	EXPECT_ERRORS(200);
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised"), 2);
}

START_TEST(a_spot_poll_saves_before_it_clears)
{
	sweep();
	add_errors(60000);
	spot_poll(leaf, 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_CLEARS), 1);
	manager_crash(sm);
	add_errors(7);
	sweep();
	EXPECT_ERRORS(60007);
}

START_TEST(a_spot_poll_with_no_answer_makes_nothing_stale_or_silent)
{
	sweep();
	leaf->silent = true;
	spot_poll(leaf, 1);
	spot_poll(leaf, 1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_TIMEOUTS), 2);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
}

START_TEST(a_standby_checks_only_the_lid_of_its_spot_poll)
{
	sm->is_master = false;
	sm->check_us = 1000;
	sweep();
	add_errors(5);
	world_swap_lids(world, leaf, spine);
	ck_assert(manager_begin_spot(sm, spine, 1));
	while (!sm->claims)
		manager_step(sm);
	ck_assert_uint_eq(sm->claim_count, 1);
	manager_finish(sm);
	EXPECT_EXACT(spine, 1, PM_SYMBOL_ERR, 0);
}

void add_spot_poll_tests(TCase *tests)
{
	tcase_add_test(tests, a_spot_poll_reads_and_judges_one_port_and_is_no_sweep);
	tcase_add_test(tests, a_spot_poll_saves_before_it_clears);
	tcase_add_test(tests, a_spot_poll_with_no_answer_makes_nothing_stale_or_silent);
	tcase_add_test(tests, a_standby_checks_only_the_lid_of_its_spot_poll);
}
