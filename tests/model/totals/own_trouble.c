/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Trouble at our own end: the send queue, the clock and the log. None of it is a cable's fault. */
#include "scenarios.h"

#include <stdlib.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/silences.h"

#define DAY_S INT64_C(86400)
#define SLOW_SEND_US 4000

static void add_many_ports(void)
{
	for (uint32_t i = 0; i < 100; i++)
		add_switch(4, MODEL_LEGACY);
}

static void expect_no_blame(void)
{
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_ALERTS), 0);
	ck_assert_uint_eq(manager_log_lines(sm, "alert"), 0);
}

START_TEST(a_slow_send_queue_slows_the_sweep_and_leaves_room_for_the_sa)
{
	add_many_ports();
	world->fabric.subnet.send_us = SLOW_SEND_US;
	sweeps(2);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	ck_assert_int_le(sm->wire.longest_wait_us, INT64_C(25) * SLOW_SEND_US);
	/* The queue is never idle. */
	ck_assert_uint_le(manager_figure(sm, PM_STAT_SWEEP_US), 404 * 2 * SLOW_SEND_US + 100);
}

START_TEST(a_queue_that_slows_down_in_mid_sweep_loses_no_request)
{
	add_many_ports();
	sweep();
	begin_sweep();
	while (sm->wire.tally.at_once < 300)
		manager_step(sm);
	world->fabric.subnet.send_us = 2 * SLOW_SEND_US;
	manager_finish(sm);
	ck_assert_int_gt(sm->wire.longest_wait_us, 1000000);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(a_stalled_send_queue_is_our_trouble)
{
	add_many_ports();
	world->fabric.subnet.send_us = 1;
	sweep();
	model_wire_share(&sm->wire, 100000000, world->now.mono_us);
	for (uint32_t i = 0; i < 3; i++) {
		sweep();
		ck_assert_int_eq(pm_sweep_trouble(sm->sweep), PM_SWEEP_UNSENT);
		ck_assert_uint_le(manager_figure(sm, PM_STAT_SWEEP_US), 6000000);
		ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 404);
		ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 0);
	}
	world_wait(world, 100000);
	sweep();
	ck_assert_int_eq(pm_sweep_trouble(sm->sweep), PM_SWEEP_FINE);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	expect_no_blame();
}

START_TEST(a_clear_that_was_stuck_in_the_queue_marks_its_counter)
{
	world->fabric.subnet.send_us = 1;
	sm->file = NULL;
	leaf->service_us = 1000;
	sweep();
	add_errors(60000);
	begin_sweep();
	model_wire_share(&sm->wire, _i ? 5000000 : 700000, world->now.mono_us);
	world_wait(world, 100);
	add_errors(100);
	manager_finish(sm);
	sweep();
	EXPECT_ERRORS_AT_LEAST(60000);
}

START_TEST(a_fabric_that_is_silent_all_over_is_our_trouble)
{
	add_switch(2, MODEL_LEGACY);
	sweep();
	for (uint32_t i = 0; i < world->fabric.node_count; i++)
		world->fabric.nodes[i].silent = &world->fabric.nodes[i] != host;
	sweeps(5);
	ck_assert_int_eq(pm_sweep_trouble(sm->sweep), PM_SWEEP_UNANSWERED);
	expect_no_blame();
}

static void silence_all(bool silent)
{
	for (uint32_t i = 0; i < world->fabric.node_count; i++)
		world->fabric.nodes[i].silent = silent;
}

START_TEST(the_end_of_our_own_outage_blames_nobody)
{
	add_many_ports();
	sweep();
	silence_all(true);
	sweeps(2 + _i);
	world_wait(world, 3000);
	silence_all(false);
	sweeps(9);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	expect_no_blame();
}

START_TEST(a_node_that_returns_during_the_save_is_not_cleared_under_it)
{
	sweep();
	host->silent = true;
	sweep();
	host->silent = false;
	host->service_us = 100000;
	sm->disk_us = 500000;
	model_count(host, 1, PM_SYMBOL_ERR, 60000);
	add_errors(60000);
	sweep();
	manager_crash(sm);
	sweep();
	EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, 60000);
	EXPECT_ERRORS(60000);
}

/* Growth leaves the hour's window a sixteenth at a time. */
#define SWEEPS_IN_A_SLICE 23

START_TEST(a_step_of_the_clock_changes_no_total_age_rate_or_alert)
{
	static const int64_t steps[] = { 2 * DAY_S, -3600 };

	sweep();
	spine->absent = true;
	add_errors(200);
	sweep();
	for (uint32_t i = 0; i < 2; i++) {
		world_step_clock(world, i ? -steps[_i] : steps[_i]);
		model_count(leaf, 1, PM_XMIT_DATA, 1000000);
		sweep();
		ck_assert_ptr_nonnull(pm_db_find(sm->db, spine->guid));
		ck_assert_double_eq_tol(manager_view(sm, leaf, 1).xmit_bytes, 400000, 100);
		ck_assert_uint_eq(manager_view(sm, leaf, 1).alerts, PM_BIT(PM_ALERT_SYMBOL_ERR));
		ck_assert_int_eq((int64_t)sm->db->stat[PM_STAT_TAKEN_MS], world->now.wall_ms);
	}
	world_step_clock(world, -3600);
	sweeps(355);
	ck_assert_uint_eq(manager_log_lines(sm, "alert cleared"), 0);
	sweeps(5 + SWEEPS_IN_A_SLICE);
	ck_assert_uint_eq(manager_log_lines(sm, "alert cleared"), 1);
	EXPECT_ERRORS(200);
}

START_TEST(an_alert_saved_before_the_clock_was_set_back_ends_in_time)
{
	sweep();
	add_errors(200);
	sweep();
	manager_stop(sm);
	world_step_clock(world, -2 * DAY_S);
	sweeps(362 + SWEEPS_IN_A_SLICE);
	ck_assert_uint_eq(manager_log_lines(sm, "alert cleared"), 1);
}

static void silence_leaf(int64_t for_s)
{
	struct pm_error error;
	uint8_t *chosen = pm_choose(sm->db, "leaf", &error);
	const struct pm_silence silence = { .alert = PM_ALERT_RCV_ERR,
					    .until_ms = world->now.wall_ms + for_s * 1000 };

	ck_assert(pm_silence_set(sm->db, chosen, &silence, world->now.wall_ms, &error));
	free(chosen);
}

static bool is_silenced_in(int64_t seconds)
{
	return pm_silenced_at(sm->db, pm_db_find(sm->db, leaf->guid), NULL, PM_ALERT_RCV_ERR,
			      world->now.wall_ms + seconds * 1000);
}

START_TEST(a_start_with_the_clock_ahead_costs_no_node_and_no_silence)
{
	const int64_t ahead_s = _i ? 60 * DAY_S : 7200;

	sm->config.period_ms = 3600000;
	sm->config.forget_ms = 30 * DAY_S * 1000;
	sweep();
	host->absent = true;
	sweep();
	silence_leaf(3 * DAY_S);
	manager_stop(sm);
	world_step_clock(world, ahead_s);
	sweeps(2);
	world_step_clock(world, -ahead_s);
	sweeps(46);
	ck_assert(is_silenced_in(DAY_S - 60) && !is_silenced_in(DAY_S + 60));
	sweeps(27 * 24);
	ck_assert_ptr_nonnull(pm_db_find(sm->db, host->guid));
	sweeps(2 * 24);
	ck_assert_ptr_null(pm_db_find(sm->db, host->guid));
}

START_TEST(a_start_with_the_clock_ahead_misdates_no_clear_and_no_reading)
{
	sweep();
	manager_clear_counters(sm);
	sweep();
	host->absent = true;
	sweep();

	const uint64_t cleared_ms = sm->db->stat[PM_STAT_CLEARED_MS];
	const int64_t reset_s = pm_db_find(sm->db, leaf->guid)->reset_s;
	const int64_t read_ms = pm_node_port(sm->db, pm_db_find(sm->db, host->guid), 1)->read_ms;

	manager_stop(sm);
	world_step_clock(world, 60 * DAY_S);
	sweeps(2);
	world_step_clock(world, -60 * DAY_S);
	sweep();
	/* To within the second that is left of the time before the start. */
	ck_assert_int_le(llabs((int64_t)(sm->db->stat[PM_STAT_CLEARED_MS] - cleared_ms)), 1000);
	ck_assert_int_le(llabs(pm_db_find(sm->db, leaf->guid)->reset_s - reset_s), 1);
	ck_assert_int_le(
		llabs(pm_node_port(sm->db, pm_db_find(sm->db, host->guid), 1)->read_ms - read_ms),
		1000);
}

START_TEST(a_silence_that_is_set_by_the_wrong_clock_keeps_its_length)
{
	sweep();
	manager_stop(sm);
	world_step_clock(world, 60 * DAY_S);
	sweep();
	silence_leaf(3600);
	world_step_clock(world, -60 * DAY_S);
	sweep();
	ck_assert(is_silenced_in(3500) && !is_silenced_in(3700));
}

START_TEST(lines_and_saves_are_capped_per_minute_however_often_we_sweep)
{
	struct model_node *big = add_switch(100, MODEL_LEGACY);

	sm->config.period_ms = 100;
	sweep();
	while (world->now.mono_us < 180000000) {
		for (uint32_t number = 1; number <= 100; number++)
			model_count(big, number, PM_LINK_INTEGRITY, 9);
		sweep();
	}
	ck_assert_uint_eq(manager_log_lines(sm, "ERR 54"), 3 * sm->config.log_lines);
	ck_assert_uint_eq(manager_log_lines(sm, "more lines"), 3);
	/* It is switch_errors. */
	ck_assert_uint_eq(manager_log_lines(sm, "alert raised"), 1);
	/* The one at the start, a first dozen, and twelve a minute. */
	ck_assert_uint_le(manager_figure(sm, PM_STAT_SAVES), 1 + 12 + 3 * 12);
	ck_assert_uint_ge(big->tally.sets, UINT64_C(100) * 3 * 12);
}

void add_own_trouble_tests(TCase *tests)
{
	tcase_add_test(tests, a_slow_send_queue_slows_the_sweep_and_leaves_room_for_the_sa);
	tcase_add_test(tests, a_queue_that_slows_down_in_mid_sweep_loses_no_request);
	tcase_add_test(tests, a_stalled_send_queue_is_our_trouble);
	tcase_add_loop_test(tests, a_clear_that_was_stuck_in_the_queue_marks_its_counter, 0, 2);
	tcase_add_test(tests, a_fabric_that_is_silent_all_over_is_our_trouble);
	tcase_add_loop_test(tests, the_end_of_our_own_outage_blames_nobody, 0, 8);
	tcase_add_test(tests, a_node_that_returns_during_the_save_is_not_cleared_under_it);
	tcase_add_loop_test(tests, a_step_of_the_clock_changes_no_total_age_rate_or_alert, 0, 2);
	tcase_add_loop_test(tests, a_start_with_the_clock_ahead_costs_no_node_and_no_silence, 0, 2);
	tcase_add_test(tests, a_start_with_the_clock_ahead_misdates_no_clear_and_no_reading);
	tcase_add_test(tests, a_silence_that_is_set_by_the_wrong_clock_keeps_its_length);
	tcase_add_test(tests, an_alert_saved_before_the_clock_was_set_back_ends_in_time);
	tcase_add_test(tests, lines_and_saves_are_capped_per_minute_however_often_we_sweep);
}
