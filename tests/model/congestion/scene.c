/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scene.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/ib/tick.h"
#include "osmperfmgr/report/humanize.h"

#define WIDTHS_1X_2X_4X 0x13

/* Returns the first. */
static struct model_node *add_row(struct scene *scene, const char *role, uint32_t count,
				  uint32_t ports, uint8_t speed)
{
	struct model_fabric *fabric = &scene->world->fabric;
	struct model_node *first = &fabric->nodes[fabric->node_count];
	bool is_host = !strcmp(role, "host");

	for (uint32_t i = 1; i <= count; i++) {
		struct model_node *node = model_add(fabric, pm_short_text("%s%u", role, i).text,
						    is_host ? PM_NODE_CA : PM_NODE_SWITCH,
						    (uint8_t)ports, MODEL_MODERN);

		node->tick = is_host ? 0 : PM_TICK_QUANTUM;
		for (uint32_t number = 1; number <= ports; number++)
			node->ports[number].link =
				(struct pm_link){ .speeds = (uint16_t)(PM_BIT(speed + 1) - 2),
						  .widths = WIDTHS_1X_2X_4X,
						  .state = PM_LINK_ACTIVE,
						  .lanes = 4,
						  .speed = speed };
	}
	return first;
}

static void cable(struct model_node *a, uint32_t a_number, struct model_node *b, uint32_t b_number)
{
	model_cable(a, (uint8_t)a_number, b, (uint8_t)b_number);
}

static void add_upper_levels(struct scene *scene, struct shape shape, struct model_node *leaves)
{
	uint32_t pods = PM_MAX(shape.pods, 1), uplinks = shape.pods ? shape.spines : 0;
	struct model_node *spines =
		add_row(scene, "spine", pods * shape.spines, shape.leaves + uplinks, shape.speed);
	struct model_node *cores =
		add_row(scene, "core", shape.spines * uplinks, pods, shape.speed);

	for (uint32_t i = 0; i < pods * shape.spines; i++) {
		uint32_t pod = i / shape.spines, place = i % shape.spines;

		for (uint32_t leaf = 0; leaf < shape.leaves; leaf++)
			cable(&spines[i], leaf + 1, &leaves[pod * shape.leaves + leaf],
			      shape.hosts + place + 1);
		for (uint32_t up = 0; up < uplinks; up++)
			cable(&spines[i], shape.leaves + up + 1, &cores[place * uplinks + up],
			      pod + 1);
	}
}

static void name_by_rail(struct scene *scene, struct shape shape)
{
	for (uint32_t i = 0; i < scene->host_count; i++) {
		uint32_t leaf = i / shape.hosts;

		snprintf(scene->hosts[i].name, sizeof(scene->hosts[i].name), "gpu%u mlx5_%u",
			 leaf / shape.rails * shape.hosts + i % shape.hosts + 1,
			 leaf % shape.rails);
	}
}

void scene_build(struct scene *scene, struct shape shape, uint64_t seed)
{
	uint32_t leaf_count = PM_MAX(shape.pods, 1) * shape.leaves;
	struct model_node *leaves;

	*scene = (struct scene){ .world = world_create(seed),
				 .host_count = leaf_count * shape.hosts };
	scene->hosts = add_row(scene, "host", scene->host_count, 1, shape.speed);
	if (shape.rails)
		name_by_rail(scene, shape);
	leaves = add_row(scene, "leaf", leaf_count, shape.hosts + (shape.ring ? 2 : shape.spines),
			 shape.speed);
	for (uint32_t i = 0; i < scene->host_count; i++)
		cable(&scene->hosts[i], 1, &leaves[i / shape.hosts], i % shape.hosts + 1);
	for (uint32_t i = 0; shape.ring && i < leaf_count; i++)
		cable(&leaves[i], shape.hosts + 1, &leaves[(i + 1) % leaf_count], shape.hosts + 2);
	add_upper_levels(scene, shape, leaves);
	scene->flows = flows_create(&scene->world->fabric, seed);
}

void scene_free(struct scene *scene)
{
	forest_free(&scene->forest);
	free(scene->flows);
	world_destroy(scene->world);
}

struct model_node *scene_node(const struct scene *scene, const char *name)
{
	struct model_fabric *fabric = &scene->world->fabric;

	for (uint32_t i = 0; i < fabric->node_count; i++)
		if (!strcmp(fabric->nodes[i].name, name))
			return &fabric->nodes[i];
	abort();
}

void scene_set_link(struct model_node *node, uint32_t number, uint8_t lanes, uint8_t speed)
{
	struct model_port *near = &node->ports[number],
			  *far = &near->peer->ports[near->peer_number];

	near->link.lanes = far->link.lanes = lanes;
	near->link.speed = far->link.speed = speed;
}

void scene_trace(struct scene *scene)
{
	struct manager *manager = scene->world->manager;
	struct pm_error error;

	flows_run(scene->flows);
	manager_start(manager);
	manager_sweep(manager);
	flows_count(scene->flows, (double)manager->config.period_ms / 1000);
	manager_sweep(manager);
	manager_figure(manager, PM_STAT_TAKEN_MS);
	if (!forest_trace(&scene->forest, manager->db, &error))
		world_fail(scene->world, "%s", error.text);
}

struct flow_port *scene_port(const struct scene *scene, const struct branch *branch)
{
	struct pm_port_view view;

	branch_view(&view, &scene->forest, branch);
	return flows_port(scene->flows, scene_node(scene, view.name), view.number);
}
