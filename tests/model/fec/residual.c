/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The rates after correction, and the one alert that a cable has for all its rates. */
#include "suite.h"

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/signal/residual.h"
#include "osmperfmgr/state/clear_counters.h"

#define NDR_BITS_PER_S 425e9
#define RAW PM_BIT(PM_ALERT_RAW_BER)
#define EFFECTIVE PM_BIT(PM_ALERT_EFFECTIVE_BER)
#define SYMBOL PM_BIT(PM_ALERT_SYMBOL_BER)

static void set_effective(struct model_node *node, double ber)
{
	model_fec_run(&node->ports[1].fec, model_link(&node->ports[1]), world->now.mono_us);
	node->ports[1].fec.uncorrectable_per_s = ber * NDR_BITS_PER_S;
}

static double effective(void)
{
	return pm_port_effective_ber(seen().port);
}

static void expect_alerts(pm_set at_leaf, pm_set at_host)
{
	ck_assert_uint_eq(seen().alerts, at_leaf);
	ck_assert_uint_eq(manager_view(sm, host, 1).alerts, at_host);
}

START_TEST(uncorrectable_blocks_alert_although_the_raw_rate_is_low)
{
	char text[PM_LOG_LINE_SIZE];

	set_effective(leaf, 1e-9);
	sweeps(2);
	EXPECT_NEAR(effective(), 1e-9);
	expect_alerts(EFFECTIVE, 0);

	struct pm_port_view view = seen();

	pm_alert_describe(text, sm->db, &view, PM_ALERT_EFFECTIVE_BER);
	ck_assert_ptr_nonnull(strstr(text, "inferred"));
	set_effective(leaf, 7e-12);
	sweeps(2);
	expect_alerts(EFFECTIVE, 0);
	set_effective(leaf, 0);
	sweeps(1);
	expect_alerts(0, 0);
	ck_assert(effective() < 0);
}

START_TEST(a_few_blocks_give_no_rate_and_take_no_memory)
{
	sweeps(2);

	size_t bytes = pm_db_bytes(sm->db);

	for (uint32_t i = 0; i < 30; i++) {
		model_fec_lose(fec, 5);
		sweeps(1);
		ck_assert(effective() < 0);
		ck_assert_uint_eq(pm_db_bytes(sm->db), bytes);
	}
}

START_TEST(quick_readings_are_taken_together_and_the_alert_stays)
{
	sm->config.period_ms = sm->config.fec_interval_ms = 1000;
	set_effective(leaf, 3e-11);
	sweeps(4);
	expect_alerts(0, 0);
	sweeps(12);
	for (uint32_t i = 0; i < 100; i++) {
		sweeps(1);
		expect_alerts(EFFECTIVE, 0);
	}
}

START_TEST(blocks_that_are_lost_in_a_flap_give_no_rate)
{
	sweeps(2);
	model_fec_lose(fec, 100000);
	model_count(leaf, 1, PM_LINK_DOWNED, 1);
	sweeps(4);
	ck_assert(effective() < 0);
}

START_TEST(another_tools_clear_ends_no_alert)
{
	set_effective(leaf, 1e-10);
	sweeps(4);
	set_effective(leaf, 0);
	model_fec_wipe(fec);
	sweeps(1);
	expect_alerts(EFFECTIVE, 0);
}

START_TEST(the_rate_outlasts_a_restart_and_not_a_clear)
{
	set_effective(leaf, 1e-10);
	sweeps(3);
	manager_stop(sm);
	manager_start(sm);
	sweeps(1);
	expect_alerts(EFFECTIVE, 0);
	ck_assert(pm_db_reset(sm->db, world->now.wall_ms));
	ck_assert(effective() < 0);
}

static const struct {
	uint8_t speed;
	uint32_t errors;
	pm_set alerts;
} symbol_errors[] = {
	{ PM_NDR, 15, 0 },     { PM_NDR, 16, SYMBOL }, { PM_NDR, 99, SYMBOL },
	{ PM_HDR, 8, SYMBOL }, { PM_EDR, 99, 0 },      { PM_NDR, 100, PM_BIT(PM_ALERT_SYMBOL_ERR) },
};

START_TEST(symbol_errors_are_judged_by_the_speed_until_they_leave_the_window)
{
	set_link(4, symbol_errors[_i].speed);
	sweeps(2);
	model_count(leaf, 1, PM_SYMBOL_ERR, symbol_errors[_i].errors);
	sweeps(1);
	expect_alerts(symbol_errors[_i].alerts, 0);
	if (symbol_errors[_i].speed == PM_NDR)
		EXPECT_NEAR(pm_port_symbol_ber(sm->db, seen().port),
			    symbol_errors[_i].errors / NDR_BITS_PER_S / 3600);
	sweeps(22);
	expect_alerts(0, 0);
}

START_TEST(a_cable_has_only_its_most_telling_alert)
{
	set_ber(2e-5);
	host->ports[1].fec.ber = 3e-5;
	sweeps(2);
	expect_alerts(0, RAW);
	set_effective(leaf, 1e-10);
	sweeps(1);
	expect_alerts(EFFECTIVE, 0);
	model_count(host, 1, PM_SYMBOL_ERR, 50);
	sweeps(1);
	expect_alerts(0, SYMBOL);
	model_count(leaf, 1, PM_SYMBOL_ERR, 500);
	sweeps(1);
	expect_alerts(PM_BIT(PM_ALERT_SYMBOL_ERR), 0);
	sweeps(22);
	expect_alerts(EFFECTIVE, 0);
}

START_TEST(an_alert_that_is_silenced_by_name_stands_for_no_other)
{
	struct pm_silence silence = { .alert = PM_ALERT_EFFECTIVE_BER };
	uint8_t chosen[16] = { 0 };
	struct pm_error error;

	set_ber(2e-5);
	set_effective(leaf, 1e-10);
	sweeps(2);
	chosen[seen().port - sm->db->ports] = PM_CHOSEN_PORT;
	ck_assert(pm_silence_set(sm->db, chosen, &silence, world->now.wall_ms, &error));
	sweeps(1);
	expect_alerts(EFFECTIVE | RAW, 0);
}

START_TEST(lanes_that_stay_0_give_a_rate_and_no_worst_lane)
{
	fec->hides_lanes = true;
	fec->weak_lane = 3;
	set_ber(2e-7);
	sweeps(2);
	EXPECT_NEAR(seen().raw_ber, 2e-7);
	ck_assert_int_eq(seen().worst_lane, PM_NO_LANE);
}

void add_residual_tests(TCase *tests)
{
	tcase_add_test(tests, uncorrectable_blocks_alert_although_the_raw_rate_is_low);
	tcase_add_test(tests, a_few_blocks_give_no_rate_and_take_no_memory);
	tcase_add_test(tests, quick_readings_are_taken_together_and_the_alert_stays);
	tcase_add_test(tests, blocks_that_are_lost_in_a_flap_give_no_rate);
	tcase_add_test(tests, another_tools_clear_ends_no_alert);
	tcase_add_test(tests, the_rate_outlasts_a_restart_and_not_a_clear);
	tcase_add_loop_test(tests,
			    symbol_errors_are_judged_by_the_speed_until_they_leave_the_window, 0,
			    PM_ARRAY_SIZE(symbol_errors));
	tcase_add_test(tests, a_cable_has_only_its_most_telling_alert);
	tcase_add_test(tests, an_alert_that_is_silenced_by_name_stands_for_no_other);
	tcase_add_test(tests, lanes_that_stay_0_give_a_rate_and_no_worst_lane);
}
