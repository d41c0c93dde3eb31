/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Devices that refuse, ignore or misanswer an optional attribute. */
#include "suite.h"

#define PORTS 40

/* Far below one request's four timeouts of 200 ms. */
#define BRIEF_US 150000

static const struct {
	enum model_fault fault;
	enum model_fec_answer answer;
} ways[] = {
	{ .fault = MODEL_UNSUPPORTED },
	{ .fault = MODEL_LOST_REQUEST },
	{ .fault = MODEL_BUSY },
	{ .fault = MODEL_ERROR_STATUS },
	{ .fault = MODEL_OTHER_ATTRIBUTE },
	{ .fault = MODEL_SHORT_REPLY },
	{ .answer = MODEL_FEC_AS_ONES },
	{ .answer = MODEL_FEC_AS_PORT_COUNTERS },
};

static void fail_always(struct model_node *node, enum model_fault fault, uint32_t attribute)
{
	node->plan = (struct model_plan){ fault, MODEL_GET, attribute, UINT32_MAX };
}

static void sweep_unharmed(void)
{
	sweeps(1);
	ck_assert_uint_lt(manager_figure(sm, PM_STAT_SWEEP_US), BRIEF_US);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_LOWER_BOUNDS), 0);
	ck_assert_int_eq(pm_sweep_trouble(sm->sweep), PM_SWEEP_FINE);
}

START_TEST(a_device_that_fails_at_fec_costs_a_few_requests_and_nothing_else)
{
	struct model_node *node = _i % 2 ? host : add_switch(PORTS);

	fail_always(node, ways[_i / 2].fault, FEC_ATTRIBUTE);
	node->fec_answer = ways[_i / 2].answer;
	for (uint32_t i = 0; i < 30; i++)
		sweep_unharmed();
	/* A refusal may be meant for one port alone, so each port of a switch is asked once. */
	if (_i == 0)
		ck_assert_uint_eq(node->tally.fec, PORTS);
	else
		ck_assert_uint_le(node->tally.fec, _i % 2 ? 9 : 18);
	ck_assert_uint_eq(manager_view(sm, node, 1).known & PM_FEC_SET, 0);
	ck_assert_uint_eq(sm->db->fec_room, _i % 2 ? 3 : 4);
	EXPECT_NEAR(seen().raw_ber, HEALTHY_BER);
}

START_TEST(a_device_that_ignores_the_details_holds_no_sweep_open)
{
	struct model_node *node = add_switch(PORTS);

	fail_always(node, MODEL_LOST_REQUEST, IB_GSI_PORT_RCV_ERROR_DETAILS);
	for (uint32_t i = 0; i < 10; i++) {
		for (uint32_t number = 1; number <= PORTS; number++)
			model_count(node, number, PM_RCV_ERR, 1);
		sweep_unharmed();
	}
	ck_assert_uint_le(node->tally.details, 6);
	EXPECT_NEAR(manager_view(sm, node, 1).raw_ber, HEALTHY_BER);
}

START_TEST(long_timeouts_hold_no_sweep_open_either)
{
	sm->config.mad_timeout_ms = 60000;
	sm->config.period_ms = 1000;
	fail_always(leaf, MODEL_LOST_REQUEST, FEC_ATTRIBUTE);
	for (uint32_t i = 0; i < 5; i++)
		sweep_unharmed();
	world_wait(world, 300000);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_TIMEOUTS), leaf->tally.fec);
	ck_assert_uint_eq(pm_sweep_outstanding(sm->sweep), 0);
}

START_TEST(a_device_that_is_slow_at_fec_is_waited_for_once_it_has_answered)
{
	host->fec_service_us = 150000;
	sweeps(3);
	EXPECT_NEAR(manager_view(sm, host, 1).raw_ber, HEALTHY_BER);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(a_device_that_is_slow_at_everything_has_its_rate_by_the_second_sweep)
{
	host->service_us = 150000;
	sweeps(2);
	EXPECT_NEAR(manager_view(sm, host, 1).raw_ber, HEALTHY_BER);
}

START_TEST(a_device_that_stops_answering_has_no_rate_until_it_answers_again)
{
	sweeps(2);
	fail_always(leaf, MODEL_LOST_REQUEST, FEC_ATTRIBUTE);
	for (uint32_t i = 0; i < 10; i++)
		sweep_unharmed();
	ck_assert(seen().raw_ber < 0);
	leaf->plan.count = 0;
	sweeps(6);
	EXPECT_NEAR(seen().raw_ber, HEALTHY_BER);
}

START_TEST(a_device_that_has_never_answered_is_asked_again_each_day)
{
	fail_always(host, MODEL_UNSUPPORTED, FEC_ATTRIBUTE);
	sweeps(400);
	ck_assert_uint_eq(host->tally.fec, 1);
	host->plan.count = 0;
	sweeps(100);
	EXPECT_NEAR(manager_view(sm, host, 1).raw_ber, HEALTHY_BER);
}

START_TEST(a_switch_that_refuses_at_some_ports_has_rates_at_the_others)
{
	struct model_node *node = add_switch(PORTS);

	for (uint32_t number = 1; number <= PORTS; number++)
		node->ports[number].refuses_fec = _i ? number <= 6 : number % 2;
	sweeps(30);
	for (uint32_t number = 1; number <= PORTS; number++)
		ck_assert_int_eq(manager_view(sm, node, number).raw_ber < 0,
				 node->ports[number].refuses_fec);
}

void add_device_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_switch_that_refuses_at_some_ports_has_rates_at_the_others, 0,
			    2);
	tcase_add_loop_test(tests, a_device_that_fails_at_fec_costs_a_few_requests_and_nothing_else,
			    0, 2 * PM_ARRAY_SIZE(ways));
	tcase_add_test(tests, a_device_that_ignores_the_details_holds_no_sweep_open);
	tcase_add_test(tests, long_timeouts_hold_no_sweep_open_either);
	tcase_add_test(tests, a_device_that_is_slow_at_fec_is_waited_for_once_it_has_answered);
	tcase_add_test(tests, a_device_that_is_slow_at_everything_has_its_rate_by_the_second_sweep);
	tcase_add_test(tests, a_device_that_stops_answering_has_no_rate_until_it_answers_again);
	tcase_add_test(tests, a_device_that_has_never_answered_is_asked_again_each_day);
}
