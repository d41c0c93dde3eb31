/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a sweep sends and logs, and how it copes with nodes that do not answer. */
#include "scenarios.h"

START_TEST(a_reply_after_its_node_has_gone)
{
	sm->file = NULL;
	sweep();
	add_errors(60000);
	leaf->service_us = 100000;
	begin_sweep();
	leaf->absent = true;
	manager_look(sm);
	if (_i)
		manager_forget_absent(sm);
	manager_finish(sm);
	world_wait(world, 1000);
	ck_assert_uint_eq(leaf->tally.sets, 0);
	leaf->absent = false;
	sweep();
	EXPECT_ERRORS(60000);
}

START_TEST(more_than_a_window_never_completes)
{
	struct model_node *big = add_switch(36, MODEL_LEGACY);

	sm->config.window = 2;
	sweep();
	big->plan = leaf->plan = spine->plan =
		(struct model_plan){ .fault = MODEL_NEVER_COMPLETES, .count = UINT32_MAX };
	model_count(host, 1, PM_SYMBOL_ERR, 7);
	sweep();
	EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, 7);
	ck_assert_uint_gt(manager_figure(sm, PM_STAT_TIMEOUTS), sm->config.window);
	begin_sweep();
	manager_stop(sm);
}

START_TEST(a_silent_node_is_backed_off_and_recovers)
{
	struct model_node *big = add_switch(36, MODEL_LEGACY);

	sweeps(2);

	uint64_t healthy_us = manager_figure(sm, PM_STAT_SWEEP_US);

	big->silent = true;
	sweep();

	uint64_t mads = big->tally.mads;

	for (uint32_t i = 0; i < 40; i++) {
		sweep();
		ck_assert_uint_le(manager_figure(sm, PM_STAT_SWEEP_US), healthy_us);
		ck_assert_int_le(manager_view(sm, leaf, 1).age_ms, 1);
		ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 36);
	}
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 1);
	ck_assert_uint_le(big->tally.mads - mads, 8);
	big->silent = false;
	model_count(big, 36, PM_SYMBOL_ERR, 7);
	sweeps(9);
	EXPECT_EXACT(big, 36, PM_SYMBOL_ERR, 7);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_SILENT_NODES), 0);
}

START_TEST(one_timeout_does_not_cost_the_later_ports)
{
	struct model_node *big = add_switch(36, MODEL_LEGACY);

	sweep();
	big->plan = (struct model_plan){ .fault = MODEL_NEVER_COMPLETES, .count = 1 };
	sweep();
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 1);
}

static void expect_cleared_after_a_few_sweeps(struct model_node *node)
{
	for (uint32_t number = 1; number <= node->last_number; number++)
		model_count(node, number, PM_SYMBOL_ERR, 60000);
	sweeps(5);
	for (uint32_t number = 1; number <= node->last_number; number++) {
		if (node->ports[number].mute)
			continue;
		EXPECT_EXACT(node, number, PM_SYMBOL_ERR, 60000);
		ck_assert_uint_eq(model_register(node, number, PM_SYMBOL_ERR), 0);
	}
}

START_TEST(a_switch_that_drops_the_extended_attribute)
{
	struct model_node *big = add_switch(36, MODEL_LEGACY);

	big->plan = (struct model_plan){ .fault = MODEL_LOST_REQUEST,
					 .attribute = IB_GSI_PORT_COUNTERS_EXT,
					 .count = UINT32_MAX };
	expect_cleared_after_a_few_sweeps(big);
}

START_TEST(a_run_of_dead_ports_hides_no_other)
{
	struct model_node *big = add_switch(36, MODEL_LEGACY);

	for (int number = _i; number < _i + 11; number++)
		big->ports[number].mute = true;
	expect_cleared_after_a_few_sweeps(big);
}

START_TEST(many_silent_nodes_do_not_slow_a_sweep)
{
	sm->config.window = 1024;
	sm->config.period_ms = _i ? 100 : 10000;
	for (uint32_t i = 0; i < 100; i++)
		add_switch(2, MODEL_LEGACY)->silent = true;
	sweeps(2);
	for (uint32_t i = 0; i < 40; i++) {
		sweep();
		ck_assert_uint_lt(manager_figure(sm, PM_STAT_SWEEP_US), 1000);
		ck_assert_int_le(manager_view(sm, leaf, 1).age_ms, 1);
	}
}

START_TEST(log_lines_are_capped)
{
	struct model_node *big = add_switch(100, MODEL_LEGACY);

	sm->config.log_lines = 10;
	sm->config.period_ms = 60000;
	sweep();
	for (uint32_t round = 1; round <= 3; round++) {
		for (uint32_t number = 1; number <= 100; number++) {
			model_count(big, number, PM_SYMBOL_ERR, 1);
			model_count(big, number, PM_VL15_DROPPED, 1);
		}
		sweep();
		ck_assert_uint_eq(manager_log_lines(sm, "ERR 54"), UINT64_C(10) * round);
		ck_assert_uint_eq(manager_log_lines(sm, " 190 more lines"), round);
	}
}

START_TEST(details_are_read_only_where_errors_rise)
{
	static const uint32_t rising[] = { PM_RCV_ERR, PM_XMIT_DISCARDS };

	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		leaf->ports[1].narrow[id] = 1000 + id;
	model_count(leaf, 2, rising[_i], 5);
	sweep();
	add_errors(1);
	sweep();
	ck_assert_uint_eq(sm->wire.tally.details, 0);
	model_count(leaf, 1, rising[_i], 1);
	sweeps(2);
	ck_assert_uint_eq(sm->wire.tally.details, 1);
	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		ck_assert_uint_eq(manager_view(sm, leaf, 1).total[id],
				  (id >= PM_XMIT_INACTIVE) == _i ? 1000 + id : 0);
}

START_TEST(a_refused_attribute_is_not_asked_for_again)
{
	leaf->quirks = MODEL_NO_DETAILS;
	if (_i)
		leaf->plan = (struct model_plan){ .fault = MODEL_LOST_REQUEST,
						  .attribute = IB_GSI_PORT_RCV_ERROR_DETAILS,
						  .count = UINT32_MAX };
	sm->config.log_errors = false;
	sm->config.alert_at[PM_ALERT_RCV_ERR] = 0;
	for (uint32_t i = 0; i < 50; i++) {
		model_count(leaf, 1, PM_RCV_ERR, 1);
		sweep();
		ck_assert(!manager_view(sm, leaf, 1).stale);
	}
	EXPECT_EXACT(leaf, 1, PM_RCV_ERR, 50);
	ck_assert_uint_eq(leaf->tally.details, _i ? 3 : 1);
	ck_assert_uint_eq(manager_log_lines(sm, ":"), 0);
}

START_TEST(mads_per_linked_port)
{
	static const struct {
		uint32_t capabilities;
		uint64_t mads;
	} kinds[] = { { MODEL_LEGACY, 2 }, { MODEL_MODERN, 1 }, { MODEL_NARROW, 1 } };
	struct model_node *big = add_switch(36, kinds[_i].capabilities);

	for (uint32_t number = 1; number <= 36; number++)
		model_count(big, number, PM_RCV_PKTS, 1);
	ck_assert_uint_eq(mads_of_sweep(big), 1 + 36 * kinds[_i].mads);
	ck_assert_uint_eq(mads_of_sweep(big), 36 * kinds[_i].mads);
}

START_TEST(a_port_that_is_down_is_read_every_tenth_sweep)
{
	const uint32_t *requests = &leaf->ports[2].requests;

	leaf->capabilities = MODEL_MODERN;
	leaf->ports[2].unplugged = true;
	sweep();
	ck_assert_uint_eq(*requests, 1);
	sweeps(30);
	ck_assert_uint_eq(*requests, 4);
	leaf->ports[2].unplugged = false;
	sweeps(2);
	ck_assert_uint_eq(*requests, 6);
	leaf->ports[2].unplugged = true;
	model_count(leaf, 2, PM_LINK_DOWNED, 1);
	sweep();
	EXPECT_EXACT(leaf, 2, PM_LINK_DOWNED, 1);
	sweeps(10);
	ck_assert_uint_eq(*requests, 8);
}

START_TEST(the_window_and_the_share_of_one_node_are_filled_and_kept)
{
	struct model_node *nodes[10];

	sm->config.window = _i ? 128 : 12;
	sm->config.per_node = 3;
	for (size_t i = 0; i < PM_ARRAY_SIZE(nodes); i++) {
		nodes[i] = add_switch(36, MODEL_LEGACY);
		nodes[i]->service_us = 200;
		model_count(nodes[i], 9, PM_SYMBOL_ERR, 60000);
	}
	sweeps(2);
	ck_assert_uint_ge(sm->wire.tally.most_at_once, _i ? 30 : 12);
	ck_assert_uint_le(sm->wire.tally.most_at_once, sm->config.window);
	for (size_t i = 0; i < PM_ARRAY_SIZE(nodes); i++) {
		ck_assert_uint_le(nodes[i]->tally.most_at_once, 3);
		ck_assert_uint_ge(nodes[i]->tally.most_at_once, _i ? 3 : 1);
	}
	/* All the switches work at once, so the sweep is as long as one switch takes. */
	ck_assert_uint_le(manager_figure(sm, PM_STAT_SWEEP_US), 72 * 200 * 5 / 4);
}

START_TEST(requests_carry_the_full_p_key_and_the_sl_of_their_path)
{
	world->fabric.pkeys[0] = 0x7fff;
	world->fabric.pkeys[1] = 0x8001;
	world->fabric.pkeys[3] = 0xffff;
	leaf->sl = 5;
	add_errors(7);
	sweep();
	EXPECT_ERRORS(7);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(each_port_of_an_adapter_is_asked_at_its_own_lid)
{
	struct model_node *router = model_add(&world->fabric, "router", PM_NODE_ROUTER, 2, 0);

	model_cable(router, 1, leaf, 2);
	model_cable(router, 2, spine, 1);
	for (uint64_t round = 1; round <= 2; round++) {
		model_count(router, 2, PM_SYMBOL_ERR, 7);
		sweep();
		EXPECT_EXACT(router, 2, PM_SYMBOL_ERR, 7 * round);
		model_renumber(&world->fabric, router);
	}
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_FAILURES), 0);
}

START_TEST(a_lid_that_two_nodes_claim_books_nothing_to_the_wrong_one)
{
	struct model_node *newcomer = model_add(&world->fabric, "new", PM_NODE_CA, 1, MODEL_LEGACY);
	bool in_init = _i;

	model_cable(newcomer, 1, add_switch(1, MODEL_LEGACY), 1);
	newcomer->ports[1].lid = host->ports[1].lid;
	newcomer->ports[1].unconfigured = in_init;
	model_count(host, 1, PM_SYMBOL_ERR, 7);
	sweeps(2);
	EXPECT_EXACT(newcomer, 1, PM_SYMBOL_ERR, 0);
	EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, in_init ? 7 : 0);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), in_init ? 1 : 2);
	model_renumber(&world->fabric, newcomer);
	newcomer->ports[1].unconfigured = false;
	sweep();
	EXPECT_EXACT(host, 1, PM_SYMBOL_ERR, 7);
	ck_assert_uint_eq(manager_figure(sm, PM_STAT_STALE_PORTS), 0);
}

START_TEST(growth_between_two_readings_of_one_millisecond_has_a_rate)
{
	sweeps(2);
	world_step(world, (world->now.mono_us / 1000 + 1) * 1000);
	manager_begin(sm);
	manager_finish(sm);

	int64_t read_ms = manager_view(sm, leaf, 1).port->read_ms;

	model_count(leaf, 1, PM_XMIT_WAIT, 10000);
	manager_begin(sm);
	manager_finish(sm);

	const struct pm_port *port = manager_view(sm, leaf, 1).port;

	ck_assert_int_eq(port->read_ms, read_ms);
	ck_assert_float_eq(port->rate[PM_XMIT_WAIT - PM_FIRST_TRAFFIC], 1e7F);
}

void add_traffic_tests(TCase *tests)
{
	tcase_add_test(tests, growth_between_two_readings_of_one_millisecond_has_a_rate);
	tcase_add_loop_test(tests, a_reply_after_its_node_has_gone, 0, 2);
	tcase_add_test(tests, more_than_a_window_never_completes);
	tcase_add_test(tests, a_silent_node_is_backed_off_and_recovers);
	tcase_add_test(tests, one_timeout_does_not_cost_the_later_ports);
	tcase_add_test(tests, a_switch_that_drops_the_extended_attribute);
	tcase_add_loop_test(tests, a_run_of_dead_ports_hides_no_other, 1, 27);
	tcase_add_loop_test(tests, many_silent_nodes_do_not_slow_a_sweep, 0, 2);
	tcase_add_loop_test(tests, a_lid_that_two_nodes_claim_books_nothing_to_the_wrong_one, 0, 2);
	tcase_add_test(tests, log_lines_are_capped);
	tcase_add_loop_test(tests, details_are_read_only_where_errors_rise, 0, 2);
	tcase_add_loop_test(tests, a_refused_attribute_is_not_asked_for_again, 0, 2);
	tcase_add_loop_test(tests, mads_per_linked_port, 0, 3);
	tcase_add_test(tests, a_port_that_is_down_is_read_every_tenth_sweep);
	tcase_add_loop_test(tests, the_window_and_the_share_of_one_node_are_filled_and_kept, 0, 2);
	tcase_add_test(tests, requests_carry_the_full_p_key_and_the_sl_of_their_path);
	tcase_add_test(tests, each_port_of_an_adapter_is_asked_at_its_own_lid);
}
