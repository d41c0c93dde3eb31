/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When the FEC counters are read, and the rate, the lane and the alert that follow. */
#include "suite.h"

#include "osmperfmgr/state/clear_counters.h"

#define SWEEPS_A_DAY 480

static const struct pm_link links[] = {
	{ .lanes = 4, .speed = PM_EDR }, { .lanes = 4, .speed = PM_HDR },
	{ .lanes = 2, .speed = PM_HDR }, { .lanes = 4, .speed = PM_NDR },
	{ .lanes = 4, .speed = PM_XDR }, { .lanes = 12, .speed = PM_EDR },
};

/* How often so many sweeps ask the host, which has one port. */
static uint64_t host_reads(uint32_t count)
{
	uint64_t before = host->tally.fec;

	sweeps(count);
	return host->tally.fec - before;
}

START_TEST(the_second_sweep_gives_the_rate_and_the_worst_lane)
{
	set_link(links[_i].lanes, links[_i].speed);
	fec->weak_lane = links[_i].lanes;
	model_fec_correct(fec, 0, 1000000000);
	set_ber(2e-7);
	sweeps(1);
	ck_assert(seen().raw_ber < 0 && seen().worst_lane == PM_NO_LANE);
	sweeps(1);
	EXPECT_NEAR(seen().raw_ber, 2e-7);
	ck_assert_int_eq(seen().worst_lane, links[_i].lanes - 1);
	ck_assert(!seen_ber().lower_bound);
	ck_assert_int_eq(seen_ber().lopsided, links[_i].lanes > 2);
	ck_assert(!pm_ber_has_risen(seen().raw_ber, seen_ber().earlier));
}

START_TEST(fire_code_gives_a_rate_from_its_blocks)
{
	set_link(4, PM_EDR);
	*fec = (struct model_fec){ .fire_code = true, .weak_lane = 2, .ber = 3e-8 };
	model_fec_lose(fec, 7);
	sweeps(2);
	EXPECT_NEAR(seen().raw_ber, 3e-8);
	ck_assert_int_eq(seen().worst_lane, 1);
	ck_assert_uint_eq(seen().total[PM_FEC_CORRECTED], fec->truth[MODEL_CORRECTED]);
	ck_assert_uint_eq(seen().total[PM_FEC_UNCORRECTABLE], 7);
}

START_TEST(zeros_are_a_rate_only_where_correction_is_sure_to_run)
{
	set_link(4, _i ? PM_HDR : PM_EDR);
	set_ber(0);
	sweeps(2);
	ck_assert_double_eq(seen().raw_ber, _i ? 0 : -1);
	ck_assert_int_eq(seen().worst_lane, PM_NO_LANE);
	ck_assert_uint_eq(host_reads(30), 10);
}

START_TEST(healthy_ports_take_turns_and_cost_a_third_of_a_request)
{
	struct model_node *large = add_switch(60);

	sweeps(2);
	for (uint32_t i = 0; i < 9; i++) {
		uint64_t before = large->tally.fec;

		sweeps(1);
		ck_assert_uint_eq(large->tally.fec - before, 20);
	}
}

START_TEST(the_interval_holds_when_sweeps_outlast_their_period)
{
	sm->config.period_ms = 10;
	sweeps(3);
	world_wait(world, sm->config.fec_interval_ms);
	ck_assert_uint_eq(host_reads(20), 1);
}

START_TEST(a_high_or_risen_rate_is_read_at_every_sweep)
{
	host->ports[1].fec.ber = _i ? 2e-6 : HEALTHY_BER;
	sweeps(6);
	host->ports[1].fec.ber = _i ? 2e-6 : 100 * HEALTHY_BER;
	sweeps(3);
	ck_assert_uint_eq(host_reads(3), 3);
}

START_TEST(physical_errors_bring_a_reading_forward)
{
	sweeps(2);
	for (uint32_t i = 0; i < 3; i++) {
		model_count(host, 1, PM_SYMBOL_ERR, 1);
		ck_assert_uint_eq(host_reads(1), 1);
	}
}

START_TEST(nothing_is_asked_or_kept_where_there_is_no_fec)
{
	struct model_node *nodes[] = { leaf, spine, host };

	sm->config.fec_interval_ms = _i == 0 ? 0 : sm->config.fec_interval_ms;
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(nodes); i++) {
		nodes[i]->capabilities &= _i == 1 ? ~(uint32_t)MODEL_FEC : UINT32_MAX;
		for (uint32_t number = 1; number <= nodes[i]->last_number; number++) {
			nodes[i]->ports[number].link.speed = _i == 2 ? PM_QDR : PM_NDR;
			nodes[i]->ports[number].unplugged = _i == 3;
		}
	}
	model_count(leaf, 1, PM_SYMBOL_ERR, 1);
	sweeps(4);
	ck_assert_uint_eq(sm->wire.tally.fec, 0);
	ck_assert_ptr_null(sm->db->fec);
	ck_assert(seen().raw_ber < 0 && !(seen().known & PM_FEC_SET));
}

START_TEST(turning_it_off_ends_the_rates_and_keeps_the_totals)
{
	set_ber(2e-5);
	sweeps(2);
	sm->config.fec_interval_ms = 0;
	ck_assert_uint_eq(host_reads(4), 0);
	ck_assert(seen().raw_ber < 0 && !alerting() && seen().total[PM_FEC_SYMBOLS]);
	sm->config.fec_interval_ms = 600000;
	sweeps(2);
	EXPECT_NEAR(seen().raw_ber, 2e-5);
}

START_TEST(the_alert_is_raised_at_the_threshold_and_clears_at_half)
{
	static const struct {
		double ber;
		bool active;
	} steps[] = { { 9e-6, false }, { 1.1e-5, true }, { 6e-6, true }, { 4e-6, false } };

	set_ber(2e-6);
	sweeps(2);
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(steps); i++) {
		set_ber(steps[i].ber);
		sweeps(1);
		ck_assert_int_eq(alerting(), steps[i].active);
	}
	ck_assert_uint_eq(manager_log_lines(sm, "raw_ber"), 2);
}

START_TEST(uncorrectable_blocks_at_a_healthy_rate_never_alert)
{
	fec->uncorrectable_per_s = 0.01;
	sweeps(80);
	ck_assert_uint_gt(seen().total[PM_FEC_UNCORRECTABLE], 100);
	ck_assert(!seen().alerts && !seen().recent_errors);
	ck_assert_ptr_null(seen().port->cells);
}

START_TEST(a_counter_that_fills_within_a_sweep_gives_a_lower_bound)
{
	fec->weak_lane = 3;
	set_ber(5e-4);
	for (uint32_t i = 0; i < 4; i++) {
		sweeps(i ? 1 : 2);
		ck_assert(seen().raw_ber > 5e-5 && seen().raw_ber < 5e-4);
		ck_assert(seen_ber().lower_bound && alerting());
		ck_assert_int_eq(seen().worst_lane, 2);
		ck_assert(seen().lower_bound & PM_BIT(PM_FEC_SYMBOLS));
	}
}

START_TEST(a_counter_that_stays_full_never_gives_0)
{
	sm->config.clears = PM_CLEARS_NEVER;
	fec->weak_lane = (uint8_t)_i;
	set_ber(2e-5);
	sweeps(2);
	for (uint32_t i = 0; i < 150; i++) {
		sweeps(1);
		ck_assert(seen().raw_ber > 1.9e-5 && seen().raw_ber < 2.1e-5 && alerting());
	}
	ck_assert(seen_ber().lower_bound);
	ck_assert_uint_eq(fec->lane[3], UINT32_MAX);
	ck_assert_uint_eq(leaf->tally.sets, 0);
}

START_TEST(counters_that_were_full_from_the_start_give_no_rate)
{
	sm->config.clears = PM_CLEARS_NEVER;
	for (uint32_t lane = 0; lane < 4; lane++)
		model_fec_correct(fec, lane, UINT32_MAX);
	sweeps(5);
	ck_assert(seen().raw_ber < 0 && seen().lower_bound & PM_BIT(PM_FEC_SYMBOLS));
	ck_assert_uint_eq(seen().alerts, PM_BIT(PM_ALERT_COUNTER_STUCK));
}

START_TEST(a_manager_that_clears_only_full_counters_finds_the_rate_behind_them)
{
	static const double rates[] = { HEALTHY_BER, 1.2e-5, 1e-4, 5e-4 };
	double ber = rates[_i];

	sm->is_master = false;
	sm->config.clears = PM_CLEARS_FULL;
	set_ber(ber);
	for (uint32_t lane = 0; lane < 4; lane++)
		model_fec_correct(fec, lane, UINT32_MAX);
	sweeps(2);
	for (uint32_t i = 0; i < 100; i++) {
		sweeps(1);
		ck_assert(seen().raw_ber > 0 && seen().raw_ber < ber * 1.1);
		ck_assert(seen().raw_ber > ber * 0.9 || seen_ber().lower_bound);
		ck_assert_int_eq(alerting(), _i > 0);
	}
	ck_assert_uint_eq(manager_log_lines(sm, "alert "), _i > 0);
}

START_TEST(our_clears_leave_the_rate_as_it_is)
{
	sm->file = _i ? NULL : sm->file;
	set_ber(2e-5);
	sweeps(1);
	for (uint32_t i = 0; i < 10; i++) {
		sweeps(1);
		EXPECT_NEAR(seen().raw_ber, 2e-5);
		ck_assert(!seen_ber().lower_bound);
	}
	ck_assert_uint_eq(leaf->tally.sets, 5);
}

START_TEST(one_clear_by_another_tool_does_not_end_the_alert)
{
	set_ber(1.2e-5);
	sweeps(2);
	world_wait(world, 900000);
	set_ber(1.2e-5);
	model_fec_wipe(fec);
	sweeps(1);
	ck_assert(alerting());
	EXPECT_NEAR(seen().raw_ber, 1.2e-5);
}

START_TEST(a_standby_follows_a_rate_through_the_clears_of_its_master)
{
	double ber = _i ? 4e-5 : 1.2e-5;

	sm->config.period_ms = other_sm->config.period_ms = 90000;
	manager_start(other_sm);
	for (uint32_t i = 0; i < 20; i++) {
		set_ber(i < 4 ? 2e-6 : ber);
		sweeps(1);
		manager_sweep(other_sm);

		struct pm_port_view view = manager_view(other_sm, leaf, 1);

		ck_assert(i < 4 || (view.raw_ber > ber * 0.9 && view.raw_ber < ber * 1.1));
	}
	ck_assert_uint_gt(leaf->tally.sets, 3);
}

START_TEST(no_rate_spans_the_time_that_a_link_was_down)
{
	set_ber(2e-5);
	sweeps(2);
	leaf->ports[1].unplugged = true;
	set_ber(0);
	sweeps(10);
	ck_assert(seen().raw_ber < 0 && alerting());
	leaf->ports[1].unplugged = false;
	set_ber(2e-5);
	for (uint32_t i = 0; i < 3; i++) {
		sweeps(1);
		EXPECT_NEAR(seen().raw_ber, 2e-5);
	}
	leaf->ports[1].unplugged = true;
	sweeps(22);
	ck_assert(!alerting());
}

START_TEST(a_link_that_returns_raises_no_alert_from_its_old_rate)
{
	set_ber(2e-5);
	sweeps(2);
	leaf->ports[1].unplugged = true;
	set_ber(0);
	while (alerting())
		sweeps(1);
	if (_i)
		manager_stop(sm);
	leaf->ports[1].unplugged = false;
	set_ber(HEALTHY_BER);
	sweeps(1);
	ck_assert(seen().raw_ber < 0 && !alerting());
	sweeps(1);
	EXPECT_NEAR(seen().raw_ber, HEALTHY_BER);
	ck_assert_uint_eq(manager_log_lines(sm, "raw_ber"), 2);
}

START_TEST(no_rate_spans_a_change_of_width_or_speed)
{
	static const struct pm_link before[] = { { .lanes = 2, .speed = PM_HDR },
						 { .lanes = 4, .speed = PM_XDR } };

	set_link(before[_i].lanes, before[_i].speed);
	/* From a time when the link had all its lanes. */
	model_fec_correct(fec, 3, 1000000000);
	set_ber(2e-6);
	sweeps(2);
	world_wait(world, sm->config.period_ms);
	set_ber(2e-6);
	set_link(4, PM_HDR);
	for (uint32_t i = 0; i < 3; i++) {
		sweeps(1);
		EXPECT_NEAR(seen().raw_ber, 2e-6);
	}
}

START_TEST(a_standby_sees_that_a_high_rate_has_ended)
{
	set_ber(_i ? 4e-5 : 2e-5);
	manager_start(other_sm);
	sweeps(1);
	manager_sweep(other_sm);
	sm->config.period_ms = other_sm->config.period_ms = 90000;
	manager_sweep(other_sm);
	ck_assert(manager_view(other_sm, leaf, 1).alerts & PM_BIT(PM_ALERT_RAW_BER));
	sweeps(1);
	/* Nobody clears so few, but at the old rate they could be what has come since a clear. */
	model_fec_correct(fec, 0, 1000000000);
	set_ber(HEALTHY_BER);
	for (uint32_t i = 0; i < 10; i++) {
		sweeps(1);
		manager_sweep(other_sm);
	}
	EXPECT_NEAR(manager_view(other_sm, leaf, 1).raw_ber, HEALTHY_BER);
	ck_assert_uint_eq(manager_view(other_sm, leaf, 1).alerts, 0);
}

START_TEST(a_host_that_is_no_longer_polled_has_no_rates_and_no_alert)
{
	host->ports[1].fec.ber = 2e-5;
	sweeps(2);
	ck_assert(manager_view(sm, host, 1).alerts && manager_view(sm, host, 1).xmit_bytes >= 0);
	sm->config.ignore_cas = true;
	sweeps(1);

	struct pm_port_view view = manager_view(sm, host, 1);

	ck_assert(view.raw_ber < 0 && !view.alerts);
	ck_assert(view.xmit_bytes < 0 && view.wait_ticks < 0);
}

START_TEST(a_cable_that_another_manager_has_cleared_loses_its_old_rate)
{
	uint8_t chosen[4] = { 0 };

	set_ber(2e-5);
	sweeps(3);
	manager_stop(sm);
	set_ber(HEALTHY_BER);
	sm->inherits = &other_sm->own_file;
	other_sm->inherits = &sm->own_file;
	other_sm->is_master = true;
	manager_start(other_sm);
	manager_sweep(other_sm);
	world_wait(world, 1000);
	chosen[manager_view(other_sm, leaf, 1).port - other_sm->db->ports] = true;
	ck_assert(pm_db_reset_ports(other_sm->db, chosen, world->now.wall_ms));
	world->unjudged = true;
	manager_sweep(other_sm);
	manager_stop(other_sm);
	sweeps(1);
	ck_assert(seen().raw_ber < 1e-8 && seen_ber().earlier < 1e-8 && !alerting());
}

START_TEST(an_adapter_that_is_replaced_takes_the_rates_of_its_cable_with_it)
{
	struct model_node *new =
		model_add(&world->fabric, "host", PM_NODE_CA, 1, host->capabilities);

	new->absent = true;
	new->ports[1].link = host->ports[1].link;
	set_ber(2e-5);
	host->ports[1].fec.ber = 2e-5;
	sweeps(2);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_ALERTS), 1);
	host->absent = true;
	set_ber(0);
	sweeps(_i);
	new->absent = false;
	model_cable(leaf, 1, new, 1);
	sweeps(1);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_ALERTS), 0);
}

START_TEST(clearing_a_cable_forgets_its_rates_and_ends_its_alert)
{
	uint8_t chosen[4] = { 0 };

	set_ber(2e-5);
	sweeps(3);
	set_ber(HEALTHY_BER);
	chosen[seen().port - sm->db->ports] = true;
	ck_assert(pm_db_reset_ports(sm->db, chosen, world->now.wall_ms));
	ck_assert(seen().raw_ber < 0 && !seen().total[PM_FEC_SYMBOLS]);
	world->unjudged = true;
	sweeps(1);
	ck_assert(!alerting());
	sweeps(4);
	EXPECT_NEAR(seen_ber().earlier, HEALTHY_BER);
}

START_TEST(a_step_of_the_clock_changes_no_rate)
{
	set_ber(2e-6);
	sweeps(2);
	world_step_clock(world, 7200);
	sweeps(1);
	EXPECT_NEAR(seen().raw_ber, 2e-6);
}

START_TEST(each_speed_has_a_median_of_its_own)
{
	struct model_node *slower = add_switch(6);

	for (uint32_t number = 1; number <= 6; number++) {
		slower->ports[number].link.speed = PM_HDR;
		slower->ports[number].fec.ber = number * 1e-7;
	}
	set_ber(3e-5);
	sweeps(2);
	EXPECT_NEAR(seen_ber().median, HEALTHY_BER);
	EXPECT_NEAR(pm_port_ber(sm->db, manager_view(sm, slower, 1).port).median, 3e-7);
}

START_TEST(sweeps_in_quick_succession_give_a_rate_and_no_false_level)
{
	sm->config.period_ms = sm->config.fec_interval_ms = 3;
	set_ber(2e-11);
	host->ports[1].fec.ber = 1e-4;
	sweeps(20);
	ck_assert(seen().raw_ber >= 0 && seen_ber().earlier < 0);
	ck_assert_double_eq_tol(manager_view(sm, host, 1).raw_ber, 1e-4, 1e-5);
}

START_TEST(a_rise_shows_for_days_and_then_becomes_the_level)
{
	sweeps(6);
	set_ber(100 * HEALTHY_BER);
	sweeps(4);
	EXPECT_NEAR(seen_ber().earlier, HEALTHY_BER);
	sweeps(3 * SWEEPS_A_DAY);
	ck_assert(pm_ber_has_risen(seen().raw_ber, seen_ber().earlier));
	sweeps(7 * SWEEPS_A_DAY);
	ck_assert(!pm_ber_has_risen(seen().raw_ber, seen_ber().earlier));
}

START_TEST(a_cable_that_fades_threefold_each_day_is_seen_to_rise)
{
	sweeps(2);
	for (uint32_t hour = 0; hour < 72; hour++) {
		set_ber(fec->ber * 1.047);
		sweeps(SWEEPS_A_DAY / 24);
	}
	ck_assert(pm_ber_has_risen(seen().raw_ber, seen_ber().earlier) && !alerting());
}

void add_rate_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_second_sweep_gives_the_rate_and_the_worst_lane, 0,
			    PM_ARRAY_SIZE(links));
	tcase_add_test(tests, fire_code_gives_a_rate_from_its_blocks);
	tcase_add_loop_test(tests, zeros_are_a_rate_only_where_correction_is_sure_to_run, 0, 2);
	tcase_add_test(tests, healthy_ports_take_turns_and_cost_a_third_of_a_request);
	tcase_add_test(tests, the_interval_holds_when_sweeps_outlast_their_period);
	tcase_add_loop_test(tests, a_high_or_risen_rate_is_read_at_every_sweep, 0, 2);
	tcase_add_test(tests, physical_errors_bring_a_reading_forward);
	tcase_add_loop_test(tests, nothing_is_asked_or_kept_where_there_is_no_fec, 0, 4);
	tcase_add_test(tests, turning_it_off_ends_the_rates_and_keeps_the_totals);
	tcase_add_test(tests, the_alert_is_raised_at_the_threshold_and_clears_at_half);
	tcase_add_test(tests, uncorrectable_blocks_at_a_healthy_rate_never_alert);
	tcase_add_test(tests, a_counter_that_fills_within_a_sweep_gives_a_lower_bound);
	tcase_add_loop_test(tests, a_counter_that_stays_full_never_gives_0, 0, 2);
	tcase_add_test(tests, counters_that_were_full_from_the_start_give_no_rate);
	tcase_add_loop_test(
		tests, a_manager_that_clears_only_full_counters_finds_the_rate_behind_them, 0, 4);
	tcase_add_loop_test(tests, our_clears_leave_the_rate_as_it_is, 0, 2);
	tcase_add_test(tests, one_clear_by_another_tool_does_not_end_the_alert);
	tcase_add_loop_test(tests, a_standby_follows_a_rate_through_the_clears_of_its_master, 0, 2);
	tcase_add_test(tests, no_rate_spans_the_time_that_a_link_was_down);
	tcase_add_loop_test(tests, a_link_that_returns_raises_no_alert_from_its_old_rate, 0, 2);
	tcase_add_loop_test(tests, no_rate_spans_a_change_of_width_or_speed, 0, 2);
	tcase_add_loop_test(tests, a_standby_sees_that_a_high_rate_has_ended, 0, 2);
	tcase_add_test(tests, a_host_that_is_no_longer_polled_has_no_rates_and_no_alert);
	tcase_add_test(tests, a_cable_that_another_manager_has_cleared_loses_its_old_rate);
	tcase_add_loop_test(tests, an_adapter_that_is_replaced_takes_the_rates_of_its_cable_with_it,
			    0, 2);
	tcase_add_test(tests, clearing_a_cable_forgets_its_rates_and_ends_its_alert);
	tcase_add_test(tests, a_step_of_the_clock_changes_no_rate);
	tcase_add_test(tests, each_speed_has_a_median_of_its_own);
	tcase_add_test(tests, sweeps_in_quick_succession_give_a_rate_and_no_false_level);
	tcase_add_test(tests, a_rise_shows_for_days_and_then_becomes_the_level);
	tcase_add_test(tests, a_cable_that_fades_threefold_each_day_is_seen_to_rise);
}
