/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fabric.h"

#include <assert.h>
#include <string.h>

#define LAST_UNICAST_LID 0xbfff

bool model_linked(const struct model_node *node, uint32_t number)
{
	const struct model_port *port = &node->ports[number];

	return port->peer && !node->absent && !port->peer->absent && !port->unplugged &&
	       !port->peer->ports[port->peer_number].unplugged;
}

bool model_reachable(const struct model_node *node, uint32_t number)
{
	return node->type == PM_NODE_SWITCH ? !node->absent : model_linked(node, number);
}

static bool answers_at(const struct model_node *node, const struct pm_address *to, uint16_t pkey)
{
	const struct pm_address *redirect = &node->redirect;

	if (to->qp != PM_DEFAULT_QP)
		return to->qp == redirect->qp && to->lid == redirect->lid &&
		       to->qkey == redirect->qkey && to->sl == redirect->sl &&
		       pkey == redirect->pkey;
	/* The nodes are limited members of the default partition. */
	if (to->qkey != UINT32_C(0x80010000) || pkey != 0xffff || to->sl != node->sl)
		return false;
	for (uint32_t number = 1; number <= node->last_number; number++)
		if (node->ports[number].lid == to->lid && !node->ports[number].unconfigured)
			return model_reachable(node, number);
	return false;
}

static struct model_node *route(struct model_subnet *subnet, const struct pm_address *to)
{
	struct model_fabric *fabric = (struct model_fabric *)subnet;

	assert(to->pkey_index < PM_ARRAY_SIZE(fabric->pkeys));
	uint8_t *last_owner = &fabric->last_owners[to->lid % PM_ARRAY_SIZE(fabric->last_owners)];

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		uint32_t at = (*last_owner + i) % fabric->node_count;

		if (answers_at(&fabric->nodes[at], to, fabric->pkeys[to->pkey_index]))
			return &fabric->nodes[*last_owner = (uint8_t)at];
	}
	return NULL;
}

void model_fabric_init(struct model_fabric *fabric, uint64_t seed)
{
	memset(fabric, 0, sizeof(*fabric));
	fabric->subnet = (struct model_subnet){ .route = route, .latency_us = 5, .random = seed };
	fabric->pkeys[0] = 0xffff;
}

static uint16_t new_lid(struct model_fabric *fabric)
{
	assert(fabric->last_lid < LAST_UNICAST_LID);
	return ++fabric->last_lid;
}

void model_renumber(struct model_fabric *fabric, struct model_node *node)
{
	node->ports[0].lid = new_lid(fabric);
	for (uint32_t number = 1; number <= node->last_number; number++)
		node->ports[number].lid =
			node->type == PM_NODE_SWITCH ? node->ports[0].lid : new_lid(fabric);
}

static void give_lid(struct model_node *node, uint16_t lid)
{
	for (uint32_t number = 0; number <= node->last_number; number++)
		if (node->type == PM_NODE_SWITCH || number == 1)
			node->ports[number].lid = lid;
}

void model_swap_lids(struct model_node *a, struct model_node *b)
{
	uint16_t lid = a->ports[1].lid;

	give_lid(a, b->ports[1].lid);
	give_lid(b, lid);
}

void model_redirect(struct model_fabric *fabric, struct model_node *node, uint16_t pkey_index)
{
	uint16_t lid = new_lid(fabric);

	node->redirect = (struct pm_address){ .lid = lid,
					      .qp = 0xabc000U + lid,
					      .qkey = 0x87650000U + lid,
					      .pkey = fabric->pkeys[pkey_index],
					      .sl = lid % 16 };
}

struct model_node *model_add(struct model_fabric *fabric, const char *name, uint8_t type,
			     uint8_t ports, uint32_t capabilities)
{
	assert(fabric->node_count < MODEL_MOST_NODES);
	assert(fabric->port_count + ports < MODEL_MOST_PORTS);

	struct model_node *node = &fabric->nodes[fabric->node_count++];

	/* Not in the order of creation, so that a node that joins moves others in the DB. */
	*node = (struct model_node){ .guid = UINT64_C(0x0002c90300000000) +
					     (UINT64_C(167) * fabric->node_count % 256 << 8),
				     .type = type,
				     .first_number = 1,
				     .last_number = ports,
				     .capabilities = capabilities,
				     .ports = &fabric->ports[fabric->port_count] };
	snprintf(node->name, sizeof(node->name), "%s", name);
	fabric->port_count += ports + 1U;
	model_renumber(fabric, node);
	return node;
}

static void plug(struct model_port *port, struct model_node *peer, uint8_t peer_number)
{
	if (port->peer)
		port->peer->ports[port->peer_number].peer = NULL;
	port->peer = peer;
	port->peer_number = peer_number;
}

void model_cable(struct model_node *a, uint8_t a_number, struct model_node *b, uint8_t b_number)
{
	plug(&a->ports[a_number], NULL, 0);
	plug(&b->ports[b_number], a, a_number);
	plug(&a->ports[a_number], b, b_number);
}

void model_small_fabric(struct model_fabric *fabric)
{
	struct model_node *leaf = model_add(fabric, "leaf", PM_NODE_SWITCH, 4, MODEL_LEGACY);
	struct model_node *spine = model_add(fabric, "spine", PM_NODE_SWITCH, 2, MODEL_MODERN);
	struct model_node *far = model_add(fabric, "far host", PM_NODE_CA, 1, MODEL_LEGACY);

	leaf->first_number = 0;
	model_cable(leaf, 1, spine, 1);
	model_cable(leaf, 2, model_add(fabric, "host", PM_NODE_CA, 1, MODEL_NARROW), 1);
	model_cable(spine, 2, far, 1);
	model_redirect(fabric, far, 0);
}

char *model_keep_name(void *context, uint64_t guid, const char *description)
{
	(void)context, (void)guid;
	return strdup(description);
}

static void describe_port(const struct model_node *node, uint8_t number,
			  struct pm_topology *topology)
{
	const struct model_port *port = &node->ports[number];
	struct pm_link link = model_link(port);
	struct pm_topology_port seen = {
		.guid = node->guid + (node->type == PM_NODE_SWITCH ? 0 : number),
		.link = { .speeds = link.speeds, .widths = link.widths, .state = PM_LINK_DOWN },
		.lid = port->lid,
		.number = number,
		.sl = node->sl,
	};

	if (model_linked(node, number)) {
		seen.peer_guid = port->peer->guid;
		seen.peer_number = port->peer_number;
		seen.link.state = port->unconfigured ? PM_LINK_INIT : PM_LINK_ACTIVE;
		seen.link.lanes = link.lanes;
		seen.link.speed = link.speed;
	}
	if (model_reachable(node, number))
		pm_topology_add_port(topology, &seen);
}

void model_describe_node(const struct model_node *node, struct pm_topology *topology)
{
	bool found = false;

	for (uint32_t number = 1; number <= node->last_number; number++)
		found |= model_reachable(node, number);
	if (!found)
		return;
	pm_topology_add_node(topology, node->guid, node->type, node->name);
	pm_topology_set_tick(topology, node->tick);
	for (uint32_t number = node->first_number; number <= node->last_number; number++)
		describe_port(node, (uint8_t)number, topology);
}

void model_describe(const struct model_fabric *fabric, struct pm_topology *topology)
{
	for (uint32_t i = 0; i < fabric->node_count; i++)
		model_describe_node(&fabric->nodes[i], topology);
}
