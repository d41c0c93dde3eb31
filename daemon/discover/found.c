/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "found.h"

#include <search.h>
#include <stdlib.h>

/* A found_node begins with its NodeInfo, so this compares either type. */
static int compare_guids(const void *left, const void *right)
{
	const struct smp_node_info *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

struct found_node *found_find(const struct found *found, uint64_t guid)
{
	struct found_node **entry =
		tfind(&(struct smp_node_info){ .guid = guid }, &found->by_guid, compare_guids);

	return entry ? *entry : NULL;
}

/* A broken or hostile agent can make up nodes without end. */
static bool make_room(struct found *found, uint8_t ports)
{
	if (found->node_count == PM_MAX_NODES || found->port_count + ports > PM_MAX_PORTS)
		return false;
	if (found->node_count < found->node_room)
		return true;

	uint32_t room = 2 * found->node_room + 64;
	struct found_node **nodes = reallocarray(found->nodes, room, sizeof(struct found_node *));

	if (nodes) {
		found->nodes = nodes;
		found->node_room = room;
	}
	return nodes;
}

struct found_node *found_add(struct found *found, const struct smp_node_info *info)
{
	struct found_node *node =
		calloc(1, sizeof(*node) + (info->port_count + 1U) * sizeof(*node->ports));

	if (node)
		node->info = *info;
	if (!node || !make_room(found, info->port_count) ||
	    !tsearch(node, &found->by_guid, compare_guids)) {
		free(node);
		found->failed = true;
		return NULL;
	}
	node->index = found->node_count;
	found->nodes[found->node_count++] = node;
	found->port_count += info->port_count;
	return node;
}

void found_free(struct found *found)
{
	tdestroy(found->by_guid, free);
	free(found->nodes);
	*found = (struct found){ 0 };
}

/* The port that has the LID, the GUID and the capability masks. */
static const struct found_port *addressed_port(const struct found_node *node, uint8_t number)
{
	return &node->ports[found_is_switch(node) ? 0 : number];
}

struct pm_link found_link(const struct found_node *node, uint8_t number)
{
	const struct found_port *port = &node->ports[number];

	return pm_link_decode(port->info, addressed_port(node, number)->info, port->extended_info);
}

/* Keeps the lowest GUID as the example, so that the same trouble always gives the same message. */
static void count_loss(struct pm_losses *losses, enum pm_question question, uint64_t guid,
		       uint8_t number)
{
	if (!losses->guid || guid < losses->guid) {
		losses->guid = guid;
		losses->number = number;
		losses->question = (uint8_t)question;
	}
	losses->counts[question]++;
}

static void count_losses(struct pm_losses *losses, const struct found_node *node, uint8_t number)
{
	const struct found_port *port = &node->ports[number];
	uint32_t lost = port->unanswered & ~PM_BIT(PM_ASK_SM_INFO);

	/*
	 * An unanswered NodeInfo is no loss if the cable was found from its other end, or if the
	 * link is not up: a link in INIT often ends at a host that is off.
	 */
	if (port->peer || found_link(node, number).state < PM_LINK_ARMED)
		lost &= ~PM_BIT(PM_ASK_NODE_INFO);
	for (enum pm_question question = 0; question < PM_QUESTIONS; question++)
		if (lost & PM_BIT(question))
			count_loss(losses, question, node->info.guid, number);
}

static void describe_port(struct pm_topology *topology, const struct found_node *node,
			  uint8_t number)
{
	const struct found_port *port = &node->ports[number],
				*addressed = addressed_port(node, number);
	struct pm_topology_port seen = { .guid = addressed->guid,
					 .peer_guid = port->peer ? port->peer->info.guid : 0,
					 .link = found_link(node, number),
					 .lid = smp_port_lid(addressed->info),
					 .number = number,
					 .peer_number = port->peer_number };

	if (port->unanswered & PM_BIT(PM_ASK_SWITCH_INFO))
		seen.unseen |= PM_UNSEEN_PORT;
	else if (!addressed->guid || (!number && !node->enhanced_port_zero))
		return;
	if (addressed->unanswered & PM_BIT(PM_ASK_PORT_INFO))
		seen.unseen |= PM_UNSEEN_LID | PM_UNSEEN_SPEED;
	if (port->unanswered & PM_BIT(PM_ASK_EXTENDED_PORT_INFO))
		seen.unseen |= PM_UNSEEN_SPEED;
	if (seen.lid > SMP_LAST_UNICAST_LID)
		seen.lid = 0;
	pm_topology_add_port(topology, &seen);
}

static void describe_sm(struct pm_topology *topology, const struct found_node *node, uint8_t number)
{
	const struct found_port *port = &node->ports[number];

	pm_topology_add_sm(
		topology,
		(struct pm_topology_sm){
			.guid = node->info.guid,
			.number = number,
			.state = port->unanswered & PM_BIT(PM_ASK_SM_INFO) ? PM_SM_UNANSWERED :
									     port->sm_state,
			.priority = port->sm_priority,
			.has_master_lid = smp_master_lid(port->info) == smp_port_lid(port->info) });
}

void found_describe(const struct found *found, struct pm_topology *topology)
{
	topology->failed = found->failed;
	topology->sms.known = true;
	for (uint32_t i = 0; i < found->node_count; i++) {
		const struct found_node *node = found->nodes[i];

		pm_topology_add_node(topology, node->info.guid, node->info.type, node->description);
		pm_topology_set_tick(topology,
				     pm_tick_of_device(node->info.vendor, node->info.device));
		pm_topology_set_nvidia(topology, node->info.vendor == PM_NVIDIA);
		for (uint32_t number = 0; number <= node->info.port_count; number++) {
			describe_port(topology, node, (uint8_t)number);
			count_losses(&topology->losses, node, (uint8_t)number);
			if (found_has_sm(node, (uint8_t)number))
				describe_sm(topology, node, (uint8_t)number);
		}
	}
}
