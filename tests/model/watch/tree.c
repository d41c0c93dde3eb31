/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "tree.h"

#include <assert.h>
#include <stdlib.h>

#include "osmperfmgr/fabric/apply_topology.h"

#define EPOCH_MS INT64_C(1700000000000)
#define MOST_LEAVES 250
#define SERVICE_US 200
#define SEND_US 10

static struct model_node *route(struct model_subnet *subnet, const struct pm_address *to)
{
	return &((struct tree *)subnet)->nodes[to->lid - 1];
}

static uint32_t width_for(uint32_t ports)
{
	static const uint32_t widths[] = { 10, 20, 50 };

	for (size_t i = 0; i < PM_ARRAY_SIZE(widths); i++)
		if (ports <= 4 * widths[i] * PM_MIN(8 * widths[i], MOST_LEAVES))
			return widths[i];
	return 100;
}

static void add_nodes(struct tree *tree, uint32_t capabilities)
{
	struct model_port *ports = tree->ports;

	for (uint32_t i = 0; i < tree->node_count; i++) {
		struct model_node *node = &tree->nodes[i];
		bool is_host = node >= tree_host(tree, 0);
		uint32_t count = is_host ? 1 : i < tree->leaves ? 2 * tree->width : tree->leaves;

		*node = (struct model_node){ .guid = i + 1,
					     .type = is_host ? PM_NODE_CA : PM_NODE_SWITCH,
					     .first_number = 1,
					     .last_number = (uint8_t)count,
					     .capabilities = capabilities,
					     .service_us = SERVICE_US,
					     .ports = ports };
		snprintf(node->name, sizeof(node->name), "node%u", i);
		for (uint32_t number = 0; number <= count; number++)
			ports++->lid = (uint16_t)(i + 1);
	}
}

static void build(struct tree *tree, uint32_t ports, uint32_t capabilities)
{
	tree->width = width_for(ports);
	tree->leaves = PM_MIN(PM_MAX(ports / (4 * tree->width), 1), MOST_LEAVES);
	tree->node_count = tree->leaves + tree->width + tree->leaves * tree->width;
	tree->nodes = calloc(tree->node_count, sizeof(*tree->nodes));
	tree->ports =
		calloc(4 * tree->width * tree->leaves + tree->node_count, sizeof(*tree->ports));
	assert(tree->nodes && tree->ports);
	add_nodes(tree, capabilities);
	for (uint32_t leaf = 0; leaf < tree->leaves; leaf++) {
		for (uint32_t i = 0; i < tree->width; i++) {
			model_cable(&tree->nodes[leaf], (uint8_t)(i + 1),
				    tree_host(tree, leaf * tree->width + i), 1);
			model_cable(&tree->nodes[leaf], (uint8_t)(tree->width + i + 1),
				    &tree->nodes[tree->leaves + i], (uint8_t)(leaf + 1));
		}
	}
}

static void set_time(struct tree *tree, int64_t mono_us)
{
	tree->now = (struct pm_time){ mono_us, EPOCH_MS + mono_us / 1000 };
}

struct tree *tree_create(uint32_t ports, uint32_t capabilities, struct pm_observer observer)
{
	struct tree *tree = calloc(1, sizeof(*tree));
	struct pm_topology topology = { 0 };

	assert(tree);
	tree->subnet = (struct model_subnet){ .route = route, .latency_us = 5, .send_us = SEND_US };
	tree->wire.subnet = &tree->subnet;
	tree->observer = observer;
	build(tree, ports, capabilities);
	set_time(tree, 1000000);
	pm_config_defaults(&tree->config);
	tree->db = pm_db_create();
	for (uint32_t i = 0; i < tree->node_count; i++)
		model_describe_node(&tree->nodes[i], &topology);
	if (!tree->db || !pm_db_apply(tree->db, &topology, false, tree->now.wall_ms))
		abort();
	pm_topology_free(&topology);
	tree->sweep = pm_sweep_create(tree->db, &tree->config, &tree->observer, 1);
	assert(tree->sweep);
	tree->saving = (struct pm_saving){ .config = &tree->config };
	tree->schedule = (struct pm_schedule){ .saving = &tree->saving, .db = tree->db };
	pm_saving_set_enabled(&tree->saving, true, tree->now.mono_us);
	pm_saving_follow_right(&tree->saving, tree->db, true, tree->now.mono_us);
	return tree;
}

void tree_destroy(struct tree *tree)
{
	model_wire_close(&tree->wire);
	pm_sweep_destroy(tree->sweep);
	pm_db_destroy(tree->db);
	free(tree->nodes);
	free(tree->ports);
	free(tree);
}

static void turn(struct tree *tree)
{
	struct pm_request request;

	for (struct model_mad *mad; (mad = model_wire_peek(&tree->wire, tree->now.mono_us));
	     model_wire_pop(&tree->wire))
		pm_sweep_on_reply(tree->sweep, tree->now, mad->reply, mad->length);
	tree->schedule.wake_us = INT64_MAX;
	pm_sweep_advance(tree->sweep, tree->now);
	pm_schedule_drive(&tree->schedule, tree->sweep, tree->now,
			  (struct pm_turn_facts){ true, true, true });
	while (pm_sweep_next(tree->sweep, tree->now, &request)) {
		struct model_mad *mad = model_wire_buffer(&tree->wire);

		mad->to = request.to;
		mad->timeout_ms = request.timeout_ms;
		mad->retries = request.retries;
		memcpy(mad->request, request.mad, PM_MAD_SIZE);
		if (model_wire_submit(&tree->wire, mad, tree->now.mono_us))
			abort();
		model_wire_launch(&tree->wire, model_mad_tid(request.mad), true);
	}
	pm_schedule_follow_up(&tree->schedule, tree->sweep, tree->now);
}

void tree_run(struct tree *tree, int64_t ms)
{
	int64_t until_us = tree->now.mono_us + ms * 1000, next_us;

	while ((next_us = PM_MIN(tree->schedule.wake_us, model_wire_due(&tree->wire))) < until_us) {
		set_time(tree, PM_MAX(next_us, tree->now.mono_us));
		turn(tree);
	}
	set_time(tree, until_us);
}
