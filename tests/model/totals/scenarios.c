/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scenarios.h"

#include "../world/runner.h"

struct world *world;
struct manager *sm, *other_sm;
struct model_node *leaf, *spine, *host;

struct model_node *add_switch(uint8_t ports, uint32_t capabilities)
{
	struct model_node *node =
		model_add(&world->fabric, "switch", PM_NODE_SWITCH, ports, capabilities);

	for (uint32_t number = 2; number <= ports; number += 2)
		model_cable(node, (uint8_t)(number - 1), node, (uint8_t)number);
	return node;
}

void begin_sweep(void)
{
	if (!sm->db)
		manager_start(sm);
	world_wait(world, sm->config.period_ms);
	manager_look(sm);
	manager_begin(sm);
}

void sweep(void)
{
	begin_sweep();
	manager_finish(sm);
}

void sweeps(uint32_t count)
{
	while (count--)
		sweep();
}

uint64_t mads_of_sweep(const struct model_node *node)
{
	uint64_t before = node->tally.mads;

	sweep();
	return node->tally.mads - before;
}

void add_errors(uint64_t count)
{
	model_count(leaf, 1, PM_SYMBOL_ERR, count);
}

void plan(enum model_fault fault, uint32_t method, uint32_t count)
{
	leaf->plan = (struct model_plan){
		.fault = fault, .method = method, .attribute = IB_GSI_PORT_COUNTERS, .count = count
	};
}

static void set_up(void)
{
	world = world_create(0);
	sm = &world->manager[0];
	other_sm = &world->manager[1];
	sm->config.period_ms = other_sm->config.period_ms = 10000;
	leaf = model_add(&world->fabric, "leaf", PM_NODE_SWITCH, 2, MODEL_LEGACY);
	spine = model_add(&world->fabric, "spine", PM_NODE_SWITCH, 1, MODEL_LEGACY);
	host = model_add(&world->fabric, "host", PM_NODE_CA, 1, MODEL_LEGACY);
	model_cable(leaf, 1, host, 1);
	model_cable(leaf, 2, spine, 1);
}

static void tear_down(void)
{
	world_destroy(world);
}

int main(void)
{
	TCase *tests = tcase_create("scenarios");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	add_total_tests(tests);
	add_traffic_tests(tests);
	add_restart_tests(tests);
	add_failover_tests(tests);
	add_reset_tests(tests);
	add_spot_poll_tests(tests);
	add_watch_tests(tests);
	add_moved_lid_tests(tests);
	add_own_trouble_tests(tests);
	return run_tests(tests);
}
