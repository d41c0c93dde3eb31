/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "draw.h"

#include "../world/random.h"
#include "osmperfmgr/ib/tick.h"

static uint32_t from_to(struct drawn *drawn, uint32_t least, uint32_t most)
{
	return least + (uint32_t)random_below(&drawn->random, most - least + 1);
}

static double percent(struct drawn *drawn, uint32_t least, uint32_t most)
{
	return from_to(drawn, least * 10, most * 10) / 1000.0;
}

static bool one_in(struct drawn *drawn, uint32_t odds)
{
	return random_one_in(&drawn->random, odds);
}

static struct shape draw_shape(struct drawn *drawn)
{
	struct shape shape = { .speed = (uint8_t)from_to(drawn, PM_EDR, PM_NDR) };

	if (drawn->layout == RAILS) {
		shape.rails = 4;
		shape.leaves = shape.rails * from_to(drawn, 2, 3);
		shape.hosts = 8;
		shape.spines = one_in(drawn, 4) ? 4 : 8;
	} else if (drawn->layout == THREE_LEVELS) {
		shape.pods = from_to(drawn, 5, 6);
		shape.leaves = shape.spines = 3;
		shape.hosts = 4;
	} else {
		shape.leaves = from_to(drawn, 6, 8);
		shape.hosts = from_to(drawn, 10, 12);
		shape.spines = from_to(drawn, shape.hosts / 2, shape.hosts);
	}
	return shape;
}

static void draw_devices(struct drawn *drawn, uint8_t speed)
{
	struct model_fabric *fabric = &drawn->scene.world->fabric;
	struct flows *flows = drawn->scene.flows;
	uint32_t adapters = RANDOM_CHOICE(&drawn->random, uint32_t, MODEL_MODERN, MODEL_MODERN,
					  MODEL_LEGACY, MODEL_EXTENDED);
	bool old_switches = speed == PM_EDR && one_in(drawn, 2), mixed = one_in(drawn, 2);

	drawn->ticks_known = !one_in(drawn, 4);
	flows->switch_tick = speed == PM_EDR ? PM_TICK_SWITCH_IB : PM_TICK_QUANTUM;
	flows->adapter_tick = one_in(drawn, 2) ? PM_TICK_SWITCH_IB : PM_TICK_QUANTUM;
	flows->adaptive = one_in(drawn, 4);
	flows->fifo = one_in(drawn, 2);
	for (struct model_node *node = fabric->nodes; node < fabric->nodes + fabric->node_count;
	     node++) {
		if (node->type == PM_NODE_SWITCH) {
			node->tick = drawn->ticks_known ? flows->switch_tick : 0;
			node->capabilities = old_switches ? MODEL_LEGACY : MODEL_MODERN;
			continue;
		}
		node->capabilities = adapters;
		flows_port(flows, node, 1)->pauses = one_in(drawn, 4) ? percent(drawn, 0, 1) : 0;
		if (mixed && one_in(drawn, 4)) {
			node->ports[1].link.speeds /= 2;
			node->ports[1].link.speeds &= ~1;
			scene_set_link(node, 1, 4, speed - 1);
		}
	}
	drawn->scene.world->manager->config.period_ms =
		RANDOM_CHOICE(&drawn->random, uint32_t, 10000, 60000, 180000);
}

static struct model_node *any_host(struct drawn *drawn)
{
	return &drawn->scene.hosts[from_to(drawn, 0, drawn->scene.host_count - 1)];
}

static struct model_node *take(struct drawn *drawn, struct model_node *host)
{
	drawn->taken[host - drawn->scene.hosts] = true;
	return host;
}

static bool is_taken(const struct drawn *drawn, const struct model_node *host)
{
	return drawn->taken[host - drawn->scene.hosts];
}

/* The roots need at most 48 hosts, and the smallest fabric has 60. */
static struct model_node *take_host(struct drawn *drawn)
{
	struct model_node *host = any_host(drawn);

	while (is_taken(drawn, host))
		host = any_host(drawn);
	return take(drawn, host);
}

/* The share of the time for which a planted root's flows are on. */
static double draw_duty(struct drawn *drawn)
{
	return one_in(drawn, 4) ? percent(drawn, 30, 80) : 1;
}

static void send_to(struct drawn *drawn, struct model_node *host, uint32_t senders, double duty)
{
	for (uint32_t i = 0; i < senders; i++)
		flows_add(drawn->scene.flows, take_host(drawn), host, percent(drawn, 70, 100),
			  duty);
	drawn->in_job[host - drawn->scene.hosts] = one_in(drawn, 2);
}

/* Two flows from one leaf, to hosts that are reached over the same uplink. */
static bool plant_collision(struct drawn *drawn)
{
	struct model_node *from = any_host(drawn), *next = from + 1;
	struct model_node *to = any_host(drawn), *other = any_host(drawn);
	struct model_node *leaf = from->ports[1].peer;
	struct flows *flows = drawn->scene.flows;
	uint8_t uplink = flows_route(flows, leaf, to);
	double duty;

	if (next->type == PM_NODE_SWITCH || next->ports[1].peer != leaf || to == other ||
	    uplink != flows_route(flows, leaf, other) || is_taken(drawn, from) ||
	    is_taken(drawn, next) || is_taken(drawn, to) || is_taken(drawn, other))
		return false;
	duty = draw_duty(drawn);
	flows_add(flows, take(drawn, from), take(drawn, to), percent(drawn, 70, 100), duty);
	flows_add(flows, take(drawn, next), take(drawn, other), percent(drawn, 70, 100), duty);
	return true;
}

static void plant_full_link(struct drawn *drawn)
{
	struct model_node *host;
	double duty = draw_duty(drawn);

	for (uint32_t tries = !drawn->scene.flows->adaptive && one_in(drawn, 3) ? 200 : 0; tries;
	     tries--)
		if (plant_collision(drawn))
			return;
	host = take_host(drawn);
	send_to(drawn, host, from_to(drawn, 2, 6), duty);
}

static void plant_degraded_link(struct drawn *drawn)
{
	struct model_node *from = take_host(drawn), *to = take_host(drawn);
	struct model_node *node = from->ports[1].peer;
	struct flows *flows = drawn->scene.flows;
	uint8_t number = flows_route(flows, node, to);
	double duty;

	while (node->ports[number].peer != to && !one_in(drawn, 3)) {
		node = node->ports[number].peer;
		number = flows_route(flows, node, to);
	}
	if (one_in(drawn, 3))
		scene_set_link(node, number, 4, node->ports[number].link.speed - 1);
	else
		scene_set_link(node, number, (uint8_t)from_to(drawn, 1, 2),
			       node->ports[number].link.speed);
	duty = draw_duty(drawn);
	flows_add(flows, from, to, percent(drawn, 70, 100), duty);
	send_to(drawn, to, from_to(drawn, 0, 1), duty);
}

static void plant_slow_host(struct drawn *drawn)
{
	struct model_node *host = take_host(drawn);
	double duty = draw_duty(drawn);

	flows_port(drawn->scene.flows, host, 1)->drain = percent(drawn, 5, 60);
	send_to(drawn, host, from_to(drawn, 1, 4), duty);
}

/* Two neighbours of which one sends to the other at the full rate. That holds up nobody. */
static void add_stream(struct drawn *drawn, bool *reserved)
{
	struct model_node *from = any_host(drawn), *to = from + 1;

	if (to->type == PM_NODE_SWITCH || is_taken(drawn, from) || is_taken(drawn, to) ||
	    from->ports[1].peer != to->ports[1].peer ||
	    from->ports[1].link.speed > to->ports[1].link.speed)
		return;
	flows_add(drawn->scene.flows, take(drawn, from), take(drawn, to), 1, 1);
	reserved[to - drawn->scene.hosts] = true;
}

/* Each host that has no part sends to three others, among them the roots' hosts. */
static void add_background(struct drawn *drawn, uint32_t most_percent)
{
	bool reserved[MODEL_MOST_NODES] = { false };

	for (uint32_t i = from_to(drawn, 0, 8); i; i--)
		add_stream(drawn, reserved);
	for (uint32_t i = 0; i < 3 * drawn->scene.host_count; i++) {
		struct model_node *from = &drawn->scene.hosts[i / 3], *to = any_host(drawn);

		if (!is_taken(drawn, from) && from != to && !reserved[to - drawn->scene.hosts])
			flows_add(drawn->scene.flows, from, to, percent(drawn, 0, most_percent), 1);
	}
}

static void add_ring(struct drawn *drawn, struct model_node *const *hosts, uint32_t count,
		     double load)
{
	for (uint32_t i = 0; count > 1 && i < count; i++)
		flows_add(drawn->scene.flows, hosts[i], hosts[(i + 1) % count], load, 1);
}

/* Without rails, a server has one adapter. */
static uint32_t server_of(const struct drawn *drawn, uint32_t host)
{
	uint32_t per_leaf = drawn->shape.hosts;

	return host / per_leaf / PM_MAX(drawn->shape.rails, 1) * per_leaf + host % per_leaf;
}

/* A ring for each rail, or all-to-all between all of the job's adapters. */
static void add_job(struct drawn *drawn, const uint32_t *job_of_server, uint32_t job)
{
	uint32_t rails = PM_MAX(drawn->shape.rails, 1), count = 0;
	double load = drawn->workload == RINGS ? percent(drawn, 60, 100) : percent(drawn, 10, 70);
	struct model_node *hosts[MODEL_MOST_NODES];

	for (uint32_t rail = 0; rail < rails; rail++) {
		uint32_t first = count;

		for (uint32_t i = 0; i < drawn->scene.host_count; i++)
			if (i / drawn->shape.hosts % rails == rail &&
			    job_of_server[server_of(drawn, i)] == job &&
			    (!drawn->taken[i] || drawn->in_job[i]))
				hosts[count++] = &drawn->scene.hosts[i];
		if (drawn->workload == RINGS)
			add_ring(drawn, hosts + first, count - first, load);
	}
	if (drawn->workload == ALL_TO_ALL && count > 1)
		flows_add_all_to_all(drawn->scene.flows, hosts, count, load);
}

/* Each job has a block of the servers, or servers from all over the fabric. */
static void add_jobs(struct drawn *drawn)
{
	uint32_t servers = drawn->scene.host_count / PM_MAX(drawn->shape.rails, 1);
	uint32_t jobs = from_to(drawn, 1, 4), job_of_server[MODEL_MOST_NODES] = { 0 };
	bool in_blocks = one_in(drawn, 2);

	for (uint32_t i = 0; i < servers; i++)
		job_of_server[i] = in_blocks ? i * jobs / servers : from_to(drawn, 0, jobs - 1);
	for (uint32_t job = 0; job < jobs; job++)
		add_job(drawn, job_of_server, job);
}

void draw_fabric(struct drawn *drawn, uint64_t seed, enum crowding crowding)
{
	void (*const kinds[])(struct drawn *) = { plant_full_link, plant_degraded_link,
						  plant_slow_host };

	*drawn = (struct drawn){ .random = seed,
				 .layout = seed % LAYOUTS,
				 .workload = seed / LAYOUTS % WORKLOADS };
	drawn->shape = draw_shape(drawn);
	scene_build(&drawn->scene, drawn->shape, ~seed);
	draw_devices(drawn, drawn->shape.speed);
	for (uint32_t kind = 0; crowding == CROWDED && kind < PM_ARRAY_SIZE(kinds); kind++)
		for (uint32_t i = from_to(drawn, 1, 3); i; i--)
			kinds[kind](drawn);
	for (uint32_t i = crowding == FEW_ROOTS ? from_to(drawn, 1, 3) : 0; i; i--)
		kinds[from_to(drawn, 0, PM_ARRAY_SIZE(kinds) - 1)](drawn);
	if (drawn->workload == SCATTERED_FLOWS)
		add_background(drawn, from_to(drawn, 2, 12) * (crowding == NONE_PLANTED ? 2 : 1));
	else
		add_jobs(drawn);
}
