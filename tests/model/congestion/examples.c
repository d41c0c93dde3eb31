/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One kind of congestion at a time, each of which spreads by itself from a few flows. */
#include <check.h>
#include <string.h>

#include "osmperfmgr/ib/tick.h"
#include "osmperfmgr/report/humanize.h"

#include "../world/runner.h"
#include "scene.h"

/* leaf1 has host1 to host4 on ports 1 to 4, and spine1 on port 5. */
#define ONE_SPINE ((struct shape){ .leaves = 4, .spines = 1, .hosts = 4, .speed = PM_HDR })
#define ONE_SWITCH ((struct shape){ .leaves = 1, .hosts = 8, .speed = PM_HDR })

/* Ports 5 and 6 of a leaf lead to the spines. */
#define TWO_SPINES ((struct shape){ .leaves = 3, .spines = 2, .hosts = 4, .speed = PM_HDR })

static struct scene scene;

static struct model_node *host(uint32_t number)
{
	return &scene.hosts[number - 1];
}

static void flow(uint32_t from, uint32_t to, double load)
{
	flows_add(scene.flows, host(from), host(to), load, 1);
}

static void bursts(uint32_t from, uint32_t to, double duty)
{
	flows_add(scene.flows, host(from), host(to), 1, duty);
}

static void hide_hosts_waiting(void)
{
	for (uint32_t number = 1; number <= scene.host_count; number++)
		host(number)->capabilities = MODEL_EXTENDED;
}

/* They fill between two sweeps. */
static void count_waiting_in_32_bits(void)
{
	for (uint32_t number = 1; number <= scene.host_count; number++)
		host(number)->capabilities = MODEL_LEGACY;
	scene.world->manager->config.period_ms = 180000;
}

static void hide_ticks(uint16_t true_tick)
{
	for (uint32_t i = 0; i < scene.world->fabric.node_count; i++)
		scene.world->fabric.nodes[i].tick = 0;
	scene.flows->switch_tick = scene.flows->adapter_tick = true_tick;
}

static void slow_down(uint32_t number, double drain)
{
	flows_port(scene.flows, host(number), 1)->drain = drain;
}

static void pause_now_and_then(uint32_t number, double share)
{
	flows_port(scene.flows, host(number), 1)->pauses = share;
}

static void set_up(void)
{
	scene_build(&scene, ONE_SPINE, 1);
}

static void tear_down(void)
{
	scene_free(&scene);
}

static void rebuild(struct shape shape)
{
	scene_free(&scene);
	scene_build(&scene, shape, 1);
}

static void trace_to(uint32_t roots)
{
	scene_trace(&scene);
	ck_assert_uint_eq(scene.forest.tree_count, roots);
}

static const struct tree *tree_at(const char *name, uint32_t number)
{
	const struct flow_port *port = flows_port(scene.flows, scene_node(&scene, name), number);

	for (uint32_t i = 0; i < scene.forest.tree_count; i++)
		if (scene_port(&scene, &scene.forest.branches[scene.forest.trees[i].root]) == port)
			return &scene.forest.trees[i];
	ck_abort_msg("%s:%u is no root", name, number);
}

/* Their numbers, rising. */
static struct pm_short_text hosts_of(const struct tree *tree)
{
	struct pm_short_text list = { "" };

	for (uint32_t number = 1; number <= scene.host_count; number++)
		FOR_EACH_BRANCH(branch, &scene.forest, tree)
			if (scene_port(&scene, branch)->node == host(number))
				list = pm_short_text("%s%s%u", list.text, *list.text ? " " : "",
						     number);
	return list;
}

static void expect(const char *name, uint32_t number, enum cause cause, const char *hosts)
{
	const struct tree *tree = tree_at(name, number);
	struct pm_short_text found = hosts_of(tree);

	ck_assert_int_eq(tree->cause, cause);
	ck_assert_str_eq(found.text, hosts);
}

/* For a root whose hosts the counters do not settle. */
static void expect_full_link(const char *name, uint32_t number)
{
	ck_assert_int_eq(tree_at(name, number)->cause, CAUSE_FULL_LINK);
	ck_assert_double_ge(
		flows_harm(scene.flows, flows_port(scene.flows, scene_node(&scene, name), number)),
		0.1);
}

static void expect_only_likely_root(const char *name, uint32_t number, enum cause cause)
{
	const struct tree *root = tree_at(name, number);

	ck_assert_int_eq(root->cause, cause);
	for (uint32_t i = 0; i < scene.forest.tree_count; i++)
		ck_assert(scene.forest.trees[i].likely == (&scene.forest.trees[i] == root));
}

static uint32_t unsure_branches(const struct tree *tree)
{
	uint32_t count = 0;

	FOR_EACH_BRANCH(branch, &scene.forest, tree)
		count += branch->unsure;
	return count;
}

static void incast(void)
{
	flow(2, 1, 1);
	flow(5, 1, 1);
	flow(9, 1, 1);
	flow(10, 1, 1);
	flow(13, 14, 0.3);
	flow(3, 4, 0.2);
}

START_TEST(the_simulation_conserves_packets_and_stalls_only_upstream)
{
	struct flow_port *root = flows_port(scene.flows, scene_node(&scene, "leaf1"), 1);
	struct flow_port *feeder = flows_port(scene.flows, host(5), 1);

	slow_down(1, 0.25);
	flow(5, 1, 1);
	flows_run(scene.flows);
	ck_assert_double_eq_tol(root->sent / scene.flows->steps, 0.25, 0.001);
	ck_assert_double_eq_tol(root->waited / scene.flows->steps, 0.75, 0.001);
	ck_assert_double_eq_tol(feeder->sent, root->sent, 2);
	ck_assert_double_eq_tol(feeder->waited, root->waited, 2);
	ck_assert_double_eq(root->far->waited + feeder->far->waited, 0);
	ck_assert_double_eq_tol(flows_harm(scene.flows, root), 0.75, 0.001);
	ck_assert_double_eq(flows_harm(scene.flows, feeder), 0);
}
END_TEST

START_TEST(a_full_link_is_the_root_though_it_never_waits)
{
	incast();
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 5 9 10");
	ck_assert_float_eq(
		scene.forest.senders[scene.forest.branches[scene.forest.trees->root].port]
			.most_stall,
		0);
}
END_TEST

START_TEST(a_degraded_link_between_switches_is_the_root)
{
	scene_set_link(scene_node(&scene, "leaf1"), 5, 1, PM_HDR);
	flow(5, 1, 0.5);
	flow(9, 2, 0.5);
	trace_to(1);
	expect("spine1", 1, CAUSE_DEGRADED_LINK, "5 9");
}
END_TEST

START_TEST(a_link_to_an_older_adapter_is_full_and_not_degraded)
{
	host(1)->ports[1].link.speeds = PM_BIT(PM_EDR);
	scene_set_link(host(1), 1, 4, PM_EDR);
	flow(5, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "5");
}
END_TEST

START_TEST(a_slow_host_is_traced_through_three_levels)
{
	rebuild((struct shape){ .pods = 3, .leaves = 2, .spines = 2, .hosts = 2, .speed = PM_NDR });
	slow_down(1, 0.3);
	flow(5, 1, 1);
	flow(12, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_SLOW_HOST, "5 12");
}
END_TEST

START_TEST(links_that_only_pass_the_waiting_on_are_no_roots_however_busy)
{
	slow_down(1, 0.88);
	flow(5, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_SLOW_HOST, "5");
}
END_TEST

START_TEST(streams_at_the_full_rate_are_no_congestion)
{
	scene.world->manager->config.ignore_cas = _i;
	flow(1, 5, 1);
	flow(5, 1, 1);
	flow(9, 10, 1);
	flow(10, 9, 1);
	trace_to(0);
}
END_TEST

START_TEST(a_stream_beside_a_root_is_not_taken_for_another)
{
	flow(3, 4, 0.95);
	flow(2, 1, 1);
	flow(5, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 5");
}
END_TEST

START_TEST(two_trees_that_cross_one_switch_stay_apart)
{
	slow_down(1, 0.2);
	slow_down(5, 0.5);
	flow(9, _i ? 1 : 5, 1);
	flow(10, _i ? 1 : 5, 1);
	flow(13, _i ? 5 : 1, 1);
	trace_to(2);
	expect("leaf1", 1, CAUSE_SLOW_HOST, _i ? "9 10" : "13");
	expect("leaf2", 1, CAUSE_SLOW_HOST, _i ? "13" : "9 10");
	ck_assert_uint_eq(unsure_branches(tree_at("leaf1", 1)), 0);
}
END_TEST

START_TEST(two_roots_on_one_switch_share_their_hosts_as_unsure)
{
	rebuild((struct shape){ .leaves = 1, .hosts = 8, .speed = PM_EDR });
	scene_set_link(host(2), 1, 2, PM_EDR);
	for (uint32_t from = 3; from <= 7; from++)
		flow(from, from % 2 ? 1 : 2, 1);
	trace_to(2);
	expect("leaf1", 1, CAUSE_FULL_LINK, "3 4 5 6 7");
	expect("leaf1", 2, CAUSE_DEGRADED_LINK, "3 4 5 6 7");
	ck_assert_uint_eq(unsure_branches(tree_at("leaf1", 2)), 5);
}
END_TEST

START_TEST(trees_in_opposite_directions_make_no_loop)
{
	slow_down(1, 0.3);
	slow_down(5, 0.3);
	flow(6, 1, 1);
	flow(2, 5, 1);
	trace_to(2);
	expect("leaf1", 1, CAUSE_SLOW_HOST, "2 6");
	expect("leaf2", 1, CAUSE_SLOW_HOST, "2 6");
}
END_TEST

START_TEST(branches_that_the_counters_cannot_tell_apart_are_marked)
{
	slow_down(1, 0.3);
	slow_down(5, 0.3);
	flow(9, 1, 1);
	flow(13, 5, 1);
	trace_to(2);
	ck_assert_uint_eq(unsure_branches(tree_at("leaf1", 1)), 2);
	ck_assert_uint_eq(unsure_branches(tree_at("leaf2", 1)), 2);
}
END_TEST

START_TEST(so_are_the_hosts_of_two_roots_that_look_the_same)
{
	rebuild((struct shape){ .leaves = 1, .hosts = 8, .speed = PM_EDR });
	for (uint32_t from = 3; from <= 7; from++)
		flow(from, from % 2 + 1, 1);
	trace_to(2);
	ck_assert_uint_eq(
		unsure_branches(tree_at("leaf1", 1)) + unsure_branches(tree_at("leaf1", 2)), 10);
}
END_TEST

START_TEST(a_saturated_link_is_a_root_though_no_waiting_is_seen)
{
	scene.world->manager->config.ignore_cas = true;
	flow(2, 1, 1);
	flow(3, 1, 1);
	flow(5, 6, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 3");
}
END_TEST

/* At NDR, 32 bits of the shortest tick are only 0.4% of three minutes. */
START_TEST(a_wait_counter_that_fills_between_sweeps_still_counts)
{
	rebuild((struct shape){ .leaves = 1, .hosts = 2, .speed = PM_NDR });
	host(2)->capabilities = MODEL_LEGACY;
	scene.world->manager->config.period_ms = 180000;
	scene_set_link(host(1), 1, 1, PM_NDR);
	flow(2, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_DEGRADED_LINK, "2");
}
END_TEST

START_TEST(one_host_can_feed_two_roots)
{
	slow_down(1, 0.2);
	slow_down(2, 0.2);
	flow(5, 1, 1);
	flow(5, 2, 1);
	trace_to(2);
	expect("leaf1", 1, CAUSE_SLOW_HOST, "5");
	expect("leaf1", 2, CAUSE_SLOW_HOST, "5");
}
END_TEST

START_TEST(a_link_that_is_full_in_bursts_is_found)
{
	bursts(5, 1, 0.3);
	bursts(9, 1, 0.3);
	flow(6, 7, 0.1);
	trace_to(1);
	expect("spine1", 1, CAUSE_FULL_LINK, "5 9");
}
END_TEST

START_TEST(ticks_of_unknown_length_lead_to_the_same_root)
{
	hide_ticks(_i ? PM_TICK_SWITCH_IB : PM_TICK_QUANTUM);
	incast();
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 5 9 10");
}
END_TEST

START_TEST(hosts_are_named_without_their_own_wait_counters)
{
	if (!_i)
		hide_hosts_waiting();
	scene.world->manager->config.ignore_cas = _i;
	incast();
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 3 5 9 10"); /* host3 sends elsewhere */
}
END_TEST

START_TEST(the_trace_ends_at_a_silent_switch_and_blames_nothing_there)
{
	scene_node(&scene, "leaf1")->silent = true;
	slow_down(1, 0.3);
	flow(5, 1, 1);
	trace_to(1);
	expect("spine1", 1, CAUSE_UNKNOWN, "5");
}
END_TEST

/* On a ring, shortest paths of two hops all the way round are enough for a deadlock. */
START_TEST(a_deadlock_on_a_ring_is_a_possible_credit_loop)
{
	uint32_t in_loop = 0;

	rebuild((struct shape){ .leaves = 5, .hosts = 4, .ring = true, .speed = PM_HDR });
	for (uint32_t from = 0; from < 20; from += from % 4 ? 3 : 1)
		flow(from + 1, (from + 8) % 20 + 1, 1);
	flow(3, 4, 1);
	trace_to(1);
	ck_assert_double_eq(flows_port(scene.flows, host(1), 1)->sent, 0);
	ck_assert_int_eq(scene.forest.trees->cause, CAUSE_CREDIT_LOOP);
	FOR_EACH_BRANCH(branch, &scene.forest, scene.forest.trees)
		in_loop += branch->in_loop;
	ck_assert_uint_eq(in_loop, 5);
	ck_assert(!strcmp(hosts_of(scene.forest.trees).text, "1 2 5 6 9 10 13 14 17 18"));
}
END_TEST

START_TEST(a_slow_host_beside_a_deadlock_does_not_hide_it)
{
	rebuild((struct shape){ .leaves = 5, .hosts = 5, .ring = true, .speed = PM_HDR });
	for (uint32_t from = 0; from < 25; from += from % 5 ? 4 : 1)
		flow(from + 1, (from + 10) % 25 + 1, 1);
	slow_down(4, 0.3);
	flow(3, 4, 1);
	flow(5, 4, 1);
	trace_to(2);
	ck_assert_int_eq(scene.forest.trees->cause, CAUSE_CREDIT_LOOP);
	expect("leaf1", 4, CAUSE_SLOW_HOST, "3 5");
}
END_TEST

START_TEST(a_slow_host_on_a_ring_is_no_credit_loop)
{
	rebuild((struct shape){ .leaves = 5, .hosts = 1, .ring = true, .speed = PM_HDR });
	slow_down(1, 0.2);
	for (uint32_t from = 2; from <= 5; from++)
		flow(from, 1, 1);
	trace_to(1);
	expect("leaf1", 1, CAUSE_SLOW_HOST, "2 3 4 5");
}
END_TEST

START_TEST(a_host_that_waits_for_one_output_does_not_make_a_root_of_its_other)
{
	rebuild(ONE_SWITCH);
	slow_down(2, 0.2);
	bursts(8, 2, 0.5);
	flow(8, 6, 1);
	trace_to(1);
	expect("leaf1", 2, CAUSE_SLOW_HOST, "8");
}
END_TEST

START_TEST(bursts_beside_a_busier_stream_are_a_possible_root)
{
	rebuild(TWO_SPINES);
	bursts(1, 12, 0.3);
	bursts(3, 8, 0.3);
	flow(10, 2, 0.7);
	trace_to(2);
	ck_assert(!scene.forest.trees->likely);
	expect("leaf1", 6, CAUSE_FULL_LINK, "1 3");
}
END_TEST

START_TEST(so_are_bursts_on_a_degraded_link)
{
	rebuild(ONE_SWITCH);
	scene_set_link(host(5), 1, 2, PM_HDR);
	bursts(7, 5, 0.3);
	flow(4, 3, 1);
	trace_to(2);
	ck_assert(!scene.forest.trees->likely);
	expect("leaf1", 5, CAUSE_DEGRADED_LINK, "7");
}
END_TEST

START_TEST(a_stream_goes_to_the_output_with_its_own_rate)
{
	rebuild(ONE_SWITCH);
	bursts(1, 3, 0.4);
	bursts(5, 3, 0.4);
	bursts(2, 4, 0.4);
	trace_to(1);
	expect("leaf1", 3, CAUSE_FULL_LINK, "1 5");
}
END_TEST

START_TEST(a_stream_that_does_not_wait_feeds_no_output_that_does)
{
	rebuild(ONE_SWITCH);
	count_waiting_in_32_bits();
	slow_down(2, 0.7);
	flow(3, 2, 1);
	flow(7, 2, 1);
	bursts(4, 8, 0.7);
	trace_to(1);
	expect("leaf1", 2, CAUSE_SLOW_HOST, "3 7");
}
END_TEST

START_TEST(a_full_link_is_found_though_a_stream_has_its_rate)
{
	flow(15, 2, 1);
	flow(16, 8, 1);
	flow(10, 8, 1);
	flow(1, 9, 1);
	trace_to(3);
	ck_assert(!scene.forest.trees[2].likely);
	expect("leaf4", 5, CAUSE_FULL_LINK, "15 16");
	expect_full_link("spine1", 2);
}
END_TEST

START_TEST(nobody_waits_for_an_output_for_longer_than_it_is_busy)
{
	rebuild(ONE_SWITCH);
	flow(2, 8, 0.8);
	bursts(4, 8, 0.6);
	flow(4, 5, 1);
	trace_to(1);
	expect_full_link("leaf1", 8);
}
END_TEST

START_TEST(a_full_link_that_hardly_waits_leads_on_to_a_second)
{
	bursts(5, 1, 0.7);
	flow(6, 12, 1);
	bursts(16, 10, 0.7);
	trace_to(2);
	expect("leaf2", 5, CAUSE_FULL_LINK, "5 6");
	expect_full_link("spine1", 3);
}
END_TEST

START_TEST(a_second_bottleneck_is_found_behind_hosts_whose_waiting_is_unseen)
{
	rebuild(TWO_SPINES);
	hide_hosts_waiting();
	flow(11, 2, 1);
	flow(12, 6, 1);
	flow(12, 6, 0.9);
	flow(12, 2, 0.3);
	bursts(7, 2, 0.4);
	flow(7, 1, 1);
	trace_to(2);
	expect_full_link("leaf3", 6);
	expect_full_link("spine2", 1);
}
END_TEST

START_TEST(a_full_counter_upstream_shows_that_a_waiting_link_adds_to_the_waiting)
{
	count_waiting_in_32_bits();
	flow(7, 1, 1);
	flow(8, 4, 1);
	bursts(15, 2, 0.3);
	trace_to(2);
	expect("spine1", 1, CAUSE_FULL_LINK, "7 8 15");
	expect("leaf2", 5, CAUSE_FULL_LINK, "7 8");
}
END_TEST

START_TEST(a_degraded_link_that_only_passes_the_waiting_on_is_no_root)
{
	scene_set_link(scene_node(&scene, "leaf3"), 5, 2, PM_HDR);
	slow_down(12, 0.3);
	flow(7, 12, 0.8);
	trace_to(1);
	expect("leaf3", 4, CAUSE_SLOW_HOST, "7");
}
END_TEST

START_TEST(two_saturated_outputs_are_both_roots_if_a_stream_could_fill_either)
{
	rebuild(ONE_SWITCH);
	flow(6, 1, 1);
	flow(2, 1, 1);
	flow(2, 4, 0.8);
	flow(3, 4, 1);
	trace_to(2);
	expect_full_link("leaf1", 1);
	expect_full_link("leaf1", 4);
}
END_TEST

START_TEST(a_host_at_its_full_rate_does_not_hide_those_that_wait_beside_it)
{
	rebuild(ONE_SWITCH);
	flow(1, 6, 1);
	bursts(5, 6, 0.7);
	flow(5, 2, 1);
	bursts(6, 2, 0.7);
	trace_to(2);
	expect("leaf1", 6, CAUSE_FULL_LINK, "1 5");
	expect_full_link("leaf1", 2);
}
END_TEST

START_TEST(ports_that_are_never_idle_show_that_the_tick_is_the_longest)
{
	rebuild(TWO_SPINES);
	hide_ticks(PM_TICK_SWITCH_IB);
	flow(3, 12, 0.9);
	flow(4, 10, 0.8);
	bursts(12, 10, 0.4);
	trace_to(2);
	expect("leaf1", 6, CAUSE_FULL_LINK, "3 4");
	expect_full_link("leaf3", 2);
}
END_TEST

START_TEST(a_tick_that_is_shown_to_be_short_makes_no_root_of_a_brief_pause)
{
	rebuild(ONE_SWITCH);
	pause_now_and_then(4, 0.01);
	flow(2, 4, 1);
	flow(4, 3, 1);
	flow(7, 3, 0.9);
	trace_to(1);
	expect("leaf1", 3, CAUSE_FULL_LINK, "4 7");
}
END_TEST

START_TEST(a_stream_to_a_host_that_pauses_is_no_root_with_no_tick_known)
{
	rebuild(ONE_SWITCH);
	hide_ticks(PM_TICK_QUANTUM);
	hide_hosts_waiting();
	pause_now_and_then(4, 0.015);
	flow(2, 4, 1);
	trace_to(0);
	ck_assert_double_gt(flows_port(scene.flows, host(4), 1)->far->waited, 0);
}
END_TEST

START_TEST(longer_pauses_make_it_only_a_possible_root)
{
	rebuild(ONE_SWITCH);
	hide_ticks(PM_TICK_QUANTUM);
	pause_now_and_then(4, 0.04);
	flow(2, 4, 0.6);
	trace_to(1);
	ck_assert(!scene.forest.trees->likely);
}
END_TEST

START_TEST(a_full_uplink_is_likely_although_a_stream_has_its_rate)
{
	rebuild(TWO_SPINES);
	flow(6, 5, 0.9);
	flow(5, 10, 1);
	flow(6, 4, 0.9);
	trace_to(1);
	ck_assert(tree_at("leaf2", 6)->likely);
}
END_TEST

START_TEST(hosts_whose_waiting_is_unseen_are_listed_as_unsure)
{
	rebuild(ONE_SWITCH);
	hide_hosts_waiting();
	flow(2, 1, 1);
	flow(3, 1, 1);
	flow(5, 6, 0.6);
	flow(7, 8, 0.3);
	trace_to(1);
	expect("leaf1", 1, CAUSE_FULL_LINK, "2 3 5 7");
	ck_assert_uint_eq(unsure_branches(tree_at("leaf1", 1)), 4);
}
END_TEST

/* No traffic in the simulation leaves just this much waiting, so it is written into the DB. */
START_TEST(a_circle_of_busy_links_that_hardly_wait_is_no_credit_loop)
{
	struct pm_error error;
	struct pm_db *db;

	rebuild((struct shape){ .leaves = 5, .hosts = 1, .ring = true, .speed = PM_HDR });
	for (uint32_t from = 0; from < 5; from++)
		flow(from + 1, (from + 2) % 5 + 1, 0.3);
	trace_to(0);
	db = scene.world->manager->db;
	for (uint32_t i = 0; i < db->port_count; i++) {
		const struct sender *sender = &scene.forest.senders[i];
		float stall = !sender->from_switch ? 0.3F : sender->busy > 0.5F ? 0.01F : 0;

		db->ports[i].rate[PM_RATE_WAIT] =
			stall * sender->capacity / (PM_TICK_QUANTUM & PM_TICK_BYTES);
	}
	forest_free(&scene.forest);
	ck_assert(forest_trace(&scene.forest, db, &error));
	ck_assert_uint_gt(scene.forest.tree_count, 0);
	for (uint32_t i = 0; i < scene.forest.tree_count; i++)
		ck_assert_int_eq(scene.forest.trees[i].cause, CAUSE_FULL_LINK);
}
END_TEST

START_TEST(an_incast_that_fills_two_links_in_a_row_has_one_root)
{
	flow(5, 1, 1);
	flow(9, 1, 1);
	flow(2, 1, 0.1);
	trace_to(1);
	ck_assert_double_gt(flows_port(scene.flows, scene_node(&scene, "spine1"), 1)->sent,
			    0.85 * scene.flows->steps);
	expect("leaf1", 1, CAUSE_FULL_LINK, "5 9");
}
END_TEST

START_TEST(a_busy_ring_beside_the_victims_of_a_degraded_link_has_no_likely_root)
{
	static const uint32_t ring[] = { 1, 3, 5, 7, 9, 11 };

	rebuild(TWO_SPINES);
	scene.flows->fifo = _i;
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(ring); i++)
		flow(ring[i], ring[(i + 1) % PM_ARRAY_SIZE(ring)], 0.96);
	scene_set_link(host(2), 1, 1, PM_HDR);
	flow(6, 2, 1);
	flow(10, 2, 1);
	scene_trace(&scene);
	expect("leaf1", 2, CAUSE_DEGRADED_LINK, "6 10");
	expect_only_likely_root("leaf1", 2, CAUSE_DEGRADED_LINK);
}
END_TEST

/* The ring now shares every uplink, and no input has the rate of a link to one of its hosts. */
START_TEST(nor_has_it_under_adaptive_routing)
{
	struct model_node *job[8];

	rebuild((struct shape){ .leaves = 8, .spines = 4, .hosts = 4, .speed = PM_HDR });
	scene.flows->adaptive = true;
	scene.flows->fifo = _i;
	for (uint32_t leaf = 0; leaf < PM_ARRAY_SIZE(job); leaf++) {
		flow(leaf * 4 + 1, (leaf + 1) % PM_ARRAY_SIZE(job) * 4 + 1, 0.96);
		job[leaf] = host(leaf * 4 + 4);
	}
	scene_set_link(host(4), 1, 1, PM_HDR);
	flows_add_all_to_all(scene.flows, job, PM_ARRAY_SIZE(job), 0.5);
	scene_trace(&scene);
	expect_only_likely_root("leaf1", 4, CAUSE_DEGRADED_LINK);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("congestion");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, the_simulation_conserves_packets_and_stalls_only_upstream);
	tcase_add_test(tests, a_full_link_is_the_root_though_it_never_waits);
	tcase_add_test(tests, a_degraded_link_between_switches_is_the_root);
	tcase_add_test(tests, a_link_to_an_older_adapter_is_full_and_not_degraded);
	tcase_add_test(tests, a_slow_host_is_traced_through_three_levels);
	tcase_add_test(tests, links_that_only_pass_the_waiting_on_are_no_roots_however_busy);
	tcase_add_loop_test(tests, streams_at_the_full_rate_are_no_congestion, 0, 2);
	tcase_add_test(tests, a_stream_beside_a_root_is_not_taken_for_another);
	tcase_add_loop_test(tests, two_trees_that_cross_one_switch_stay_apart, 0, 2);
	tcase_add_test(tests, two_roots_on_one_switch_share_their_hosts_as_unsure);
	tcase_add_test(tests, trees_in_opposite_directions_make_no_loop);
	tcase_add_test(tests, branches_that_the_counters_cannot_tell_apart_are_marked);
	tcase_add_test(tests, so_are_the_hosts_of_two_roots_that_look_the_same);
	tcase_add_test(tests, a_saturated_link_is_a_root_though_no_waiting_is_seen);
	tcase_add_test(tests, a_wait_counter_that_fills_between_sweeps_still_counts);
	tcase_add_test(tests, one_host_can_feed_two_roots);
	tcase_add_test(tests, a_link_that_is_full_in_bursts_is_found);
	tcase_add_loop_test(tests, ticks_of_unknown_length_lead_to_the_same_root, 0, 2);
	tcase_add_loop_test(tests, hosts_are_named_without_their_own_wait_counters, 0, 2);
	tcase_add_test(tests, the_trace_ends_at_a_silent_switch_and_blames_nothing_there);
	tcase_add_test(tests, a_deadlock_on_a_ring_is_a_possible_credit_loop);
	tcase_add_test(tests, a_slow_host_beside_a_deadlock_does_not_hide_it);
	tcase_add_test(tests, a_slow_host_on_a_ring_is_no_credit_loop);
	tcase_add_test(tests, a_host_that_waits_for_one_output_does_not_make_a_root_of_its_other);
	tcase_add_test(tests, bursts_beside_a_busier_stream_are_a_possible_root);
	tcase_add_test(tests, so_are_bursts_on_a_degraded_link);
	tcase_add_test(tests, a_stream_goes_to_the_output_with_its_own_rate);
	tcase_add_test(tests, a_stream_that_does_not_wait_feeds_no_output_that_does);
	tcase_add_test(tests, a_full_link_is_found_though_a_stream_has_its_rate);
	tcase_add_test(tests, nobody_waits_for_an_output_for_longer_than_it_is_busy);
	tcase_add_test(tests, a_full_link_that_hardly_waits_leads_on_to_a_second);
	tcase_add_test(tests, a_second_bottleneck_is_found_behind_hosts_whose_waiting_is_unseen);
	tcase_add_test(tests,
		       a_full_counter_upstream_shows_that_a_waiting_link_adds_to_the_waiting);
	tcase_add_test(tests, a_degraded_link_that_only_passes_the_waiting_on_is_no_root);
	tcase_add_test(tests, two_saturated_outputs_are_both_roots_if_a_stream_could_fill_either);
	tcase_add_test(tests, a_host_at_its_full_rate_does_not_hide_those_that_wait_beside_it);
	tcase_add_test(tests, ports_that_are_never_idle_show_that_the_tick_is_the_longest);
	tcase_add_test(tests, a_tick_that_is_shown_to_be_short_makes_no_root_of_a_brief_pause);
	tcase_add_test(tests, a_stream_to_a_host_that_pauses_is_no_root_with_no_tick_known);
	tcase_add_test(tests, longer_pauses_make_it_only_a_possible_root);
	tcase_add_test(tests, a_full_uplink_is_likely_although_a_stream_has_its_rate);
	tcase_add_test(tests, hosts_whose_waiting_is_unseen_are_listed_as_unsure);
	tcase_add_test(tests, a_circle_of_busy_links_that_hardly_wait_is_no_credit_loop);
	tcase_add_test(tests, an_incast_that_fills_two_links_in_a_row_has_one_root);
	tcase_add_loop_test(
		tests, a_busy_ring_beside_the_victims_of_a_degraded_link_has_no_likely_root, 0, 2);
	tcase_add_loop_test(tests, nor_has_it_under_adaptive_routing, 0, 2);
	return run_tests(tests);
}
