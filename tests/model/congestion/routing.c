/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "routing.h"

#include <assert.h>

#define MOST_SWITCH_PORTS 63

/* By switch and output: how many hosts are routed that way so far. */
typedef uint8_t route_counts[MODEL_MOST_NODES][MOST_SWITCH_PORTS + 1];

static void measure_hops(const struct model_fabric *fabric, const struct model_node *to,
			 uint32_t *hops)
{
	const struct model_node *queue[MODEL_MOST_NODES] = { to };
	uint32_t queued = 1;

	hops[to - fabric->nodes] = 1;
	for (uint32_t next = 0; next < queued; next++) {
		const struct model_node *node = queue[next];

		for (uint32_t number = 1; number <= node->last_number; number++) {
			const struct model_node *peer = node->ports[number].peer;

			if (!model_linked(node, number) || hops[peer - fabric->nodes])
				continue;
			hops[peer - fabric->nodes] = hops[node - fabric->nodes] + 1;
			queue[queued++] = peer;
		}
	}
}

/* Of the outputs on shortest paths, each switch takes the first that has the fewest routes. */
static void route_to(struct routing *routing, const struct model_fabric *fabric,
		     const struct model_node *to, route_counts counts)
{
	uint32_t hops[MODEL_MOST_NODES] = { 0 };

	measure_hops(fabric, to, hops);
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct model_node *node = &fabric->nodes[i];
		uint8_t best = 0;

		assert(node->last_number <= MOST_SWITCH_PORTS);
		for (uint8_t number = 1; number <= node->last_number; number++) {
			if (!model_linked(node, number) ||
			    hops[node->ports[number].peer - fabric->nodes] + 1 != hops[i])
				continue;
			routing->shortest[i][to - fabric->nodes] |= PM_BIT(number);
			if (!best || counts[i][number] < counts[i][best])
				best = number;
		}
		routing->output[i][to - fabric->nodes] = best;
		counts[i][best]++;
	}
}

/* opensm takes the hosts leaf by leaf, and those of a leaf in the order of its ports. */
void routing_find(struct routing *routing, const struct model_fabric *fabric)
{
	route_counts counts = { { 0 } };

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct model_node *node = &fabric->nodes[i];

		for (uint32_t number = 1; number <= node->last_number; number++)
			if (model_linked(node, number) &&
			    node->ports[number].peer->type != PM_NODE_SWITCH)
				route_to(routing, fabric, node->ports[number].peer, counts);
	}
}
