/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "walk.h"

#include <string.h>

/* The tag of the request for the local NodeInfo. Every other tag is node index << 8 | port. */
#define LOCAL_NODE_TAG UINT32_MAX

static const uint16_t attributes[PM_QUESTIONS] = {
	[PM_ASK_NODE_INFO] = SMP_NODE_INFO,
	[PM_ASK_PORT_INFO] = SMP_PORT_INFO,
	[PM_ASK_DESCRIPTION] = SMP_NODE_DESCRIPTION,
	[PM_ASK_SWITCH_INFO] = SMP_SWITCH_INFO,
	[PM_ASK_EXTENDED_PORT_INFO] = SMP_EXTENDED_PORT_INFO,
	[PM_ASK_SM_INFO] = SMP_SM_INFO,
};

/*
 * Only these devices are asked for ExtendedPortInfo. Others may ignore a vendor's attribute, or
 * mean something else by its number.
 */
static bool may_run_fdr10(const struct smp_node_info *info)
{
	enum { BULL = 0x119f };
	static const uint16_t devices[][2] = {
		{ 0x1003, 0x1021 }, /* ConnectX-3 to ConnectX-7, and Connect-IB */
		{ 0xa2d2, 0xa2d2 }, /* BlueField */
		{ 0xc738, 0xc73b }, /* SwitchX */
		{ 0xcb20, 0xcb20 }, /* Switch-IB */
		{ 0xcf08, 0xcf09 }, /* Switch-IB 2 */
		{ 0xd2f0, 0xd2f2 }, /* Quantum and Quantum-2 */
	};

	for (uint32_t i = 0; i < PM_ARRAY_SIZE(devices); i++)
		if (info->device >= devices[i][0] && info->device <= devices[i][1])
			return true;
	/* Bull sells the same chips under its own numbers. */
	return info->vendor == BULL && info->device >> 8 == 0x1b;
}

static void enqueue(struct walk *walk, struct found_node *node)
{
	if (node->queued)
		return;
	node->queued = true;
	node->next_queued = NULL;
	if (walk->first_queued)
		walk->last_queued->next_queued = node;
	else
		walk->first_queued = node;
	walk->last_queued = node;
}

static void ask(struct walk *walk, struct found_node *node, uint8_t number,
		enum pm_question question)
{
	node->ports[number].to_ask |= PM_BIT(question);
	node->first_to_ask = PM_MIN(node->first_to_ask, number);
	enqueue(walk, node);
}

/* Whether an SMP can leave by this port: any external port of a switch, or our own port. */
static bool can_leave_by(const struct found_node *node, uint8_t number)
{
	return found_is_switch(node) ? number != 0 : !node->index && number == node->info.port;
}

static void route(struct smp *smp, const struct found_node *node, uint8_t number, bool to_far_end)
{
	/* An adapter's port answers for itself, so it is reached over its own cable. */
	if (!found_is_switch(node) && !can_leave_by(node, number)) {
		const struct found_port *port = &node->ports[number];

		node = port->peer;
		number = port->peer_number;
		to_far_end = true;
	}
	smp->hops = node->hops;
	memcpy(smp->path, node->path, node->hops);
	if (to_far_end)
		smp->path[smp->hops++] = number;
}

/* Like opensm, ask for extended speeds only where CapabilityMask offers them. */
static bool offers_extended_speeds(const struct found_node *node, uint8_t number)
{
	return smp_has_extended_speeds(node->ports[found_is_switch(node) ? 0 : number].info);
}

static bool next_of_node(struct found_node *node, struct smp *smp)
{
	while (node->in_flight < WALK_SMPS_PER_NODE &&
	       node->first_to_ask <= node->info.port_count) {
		uint8_t number = (uint8_t)node->first_to_ask;
		struct found_port *port = &node->ports[number];

		/* The cable has already been found from its other end. */
		if (port->peer)
			port->to_ask &= ~PM_BIT(PM_ASK_NODE_INFO);
		if (!port->to_ask) {
			node->first_to_ask++;
			continue;
		}

		enum pm_question question = __builtin_ctz(port->to_ask);
		bool of_port =
			question == PM_ASK_PORT_INFO || question == PM_ASK_EXTENDED_PORT_INFO;

		port->to_ask &= ~PM_BIT(question);
		node->in_flight++;
		*smp = (struct smp){ .tag = node->index << 8 | number,
				     .attribute = attributes[question],
				     .lid = SMP_PERMISSIVE_LID,
				     .port = of_port ? number : 0 };
		smp->extended_speeds =
			question == PM_ASK_PORT_INFO && offers_extended_speeds(node, number);
		route(smp, node, number, question == PM_ASK_NODE_INFO);
		return true;
	}
	return false;
}

static bool next(void *context, struct smp *smp)
{
	struct walk *walk = context;

	if (!walk->begun) {
		walk->begun = true;
		*smp = (struct smp){ .tag = LOCAL_NODE_TAG,
				     .attribute = SMP_NODE_INFO,
				     .lid = SMP_PERMISSIVE_LID };
		return true;
	}
	while (walk->first_queued && !walk->found.failed) {
		struct found_node *node = walk->first_queued;

		if (next_of_node(node, smp))
			return true;
		node->queued = false;
		walk->first_queued = node->next_queued;
	}
	return false;
}

static bool plausible(const struct smp_node_info *info, bool local)
{
	return info->guid && info->port_guid && info->type >= PM_NODE_CA &&
	       info->type <= PM_NODE_ROUTER && info->port <= info->port_count &&
	       (info->port || (local && info->type == PM_NODE_SWITCH));
}

static struct found_node *add_node(struct walk *walk, const struct smp *smp,
				   const struct smp_node_info *info)
{
	struct found_node *node = found_add(&walk->found, info);

	if (!node)
		return NULL;
	node->hops = smp->hops;
	memcpy(node->path, smp->path, smp->hops);
	memcpy(node->description, PM_NAME_UNKNOWN, sizeof(PM_NAME_UNKNOWN));
	ask(walk, node, found_is_switch(node) ? 0 : info->port, PM_ASK_DESCRIPTION);
	if (found_is_switch(node))
		ask(walk, node, 0, PM_ASK_SWITCH_INFO);
	return node;
}

static void note_entry_port(struct walk *walk, struct found_node *node,
			    const struct smp_node_info *info)
{
	uint8_t number = found_is_switch(node) ? 0 : info->port;

	if (node->ports[number].guid)
		return;
	node->ports[number].guid = info->port_guid;
	ask(walk, node, number, PM_ASK_PORT_INFO);
}

static void take_local_node(struct walk *walk, const struct smp *smp, const uint8_t *data)
{
	struct smp_node_info info = smp_node_info(data);
	struct found_node *node = plausible(&info, true) ? add_node(walk, smp, &info) : NULL;

	if (node)
		note_entry_port(walk, node, &info);
}

/* Records the cable. False if the answer is implausible, or two nodes share a GUID. */
static bool take_peer(struct walk *walk, struct found_node *node, uint8_t number,
		      const struct smp *smp, const uint8_t *data)
{
	struct smp_node_info info = smp_node_info(data);

	if (node->ports[number].peer)
		return true;
	if (!plausible(&info, false))
		return false;

	struct found_node *peer = found_find(&walk->found, info.guid);

	if (!peer)
		peer = add_node(walk, smp, &info);
	if (!peer || peer->info.type != info.type || peer->info.port_count != info.port_count ||
	    peer->ports[info.port].peer)
		return false;
	node->ports[number].peer = peer;
	node->ports[number].peer_number = info.port;
	peer->ports[info.port].peer = node;
	peer->ports[info.port].peer_number = number;
	note_entry_port(walk, peer, &info);
	return true;
}

/* Queues the questions that follow PortInfo, whether or not it was answered. */
static void follow_port_info(struct walk *walk, struct found_node *node, uint8_t number)
{
	struct pm_link link = found_link(node, number);

	if (found_has_sm(node, number))
		ask(walk, node, number, PM_ASK_SM_INFO);
	/* Port 0 comes first, because its capabilities say how to read the others' speeds. */
	if (!number) {
		for (uint32_t other = 1; other <= node->info.port_count; other++)
			ask(walk, node, (uint8_t)other, PM_ASK_PORT_INFO);
		return;
	}
	/* FDR10 shows as QDR in PortInfo. */
	if (link.speed == PM_QDR && may_run_fdr10(&node->info))
		ask(walk, node, number, PM_ASK_EXTENDED_PORT_INFO);
	/* A port of unknown state is worth a try, unless the node answers nothing at all. */
	if (!can_leave_by(node, number) || link.state == PM_LINK_DOWN || !node->has_answered)
		return;
	if (node->hops < SMP_MAX_HOPS)
		ask(walk, node, number, PM_ASK_NODE_INFO);
	else
		node->ports[number].unanswered |= PM_BIT(PM_ASK_NODE_INFO);
}

/* False if the answer is of no use. */
static bool take_answer(struct walk *walk, struct found_node *node, uint8_t number,
			const struct smp *smp, const uint8_t *data)
{
	struct found_port *port = &node->ports[number];

	switch (smp->attribute) {
	case SMP_NODE_INFO:
		return take_peer(walk, node, number, smp, data);
	case SMP_NODE_DESCRIPTION:
		memcpy(node->description, data, SMP_DATA_SIZE);
		return true;
	case SMP_SWITCH_INFO:
		node->enhanced_port_zero = smp_has_enhanced_port_zero(data);
		return true;
	case SMP_SM_INFO:
		port->sm_state = smp_sm_state(data);
		port->sm_priority = smp_sm_priority(data);
		return true;
	case SMP_PORT_INFO:
		memcpy(port->info, data, SMP_DATA_SIZE);
		return true;
	default:
		memcpy(port->extended_info, data, SMP_DATA_SIZE);
		return true;
	}
}

/*
 * CapabilityMask comes in PortInfo itself, so only the first answer shows whether to ask again with
 * extended speeds. True if it does.
 */
static bool ask_again_for_speeds(struct walk *walk, struct found_node *node, uint8_t number,
				 const struct smp *smp)
{
	if (smp->extended_speeds || !offers_extended_speeds(node, number))
		return false;
	ask(walk, node, number, PM_ASK_PORT_INFO);
	return true;
}

static void finish(void *context, const struct smp *smp, enum smp_result result,
		   const uint8_t *data)
{
	struct walk *walk = context;

	if (smp->tag == LOCAL_NODE_TAG) {
		if (data)
			take_local_node(walk, smp, data);
		return;
	}

	struct found_node *node = walk->found.nodes[smp->tag >> 8];
	uint8_t number = (uint8_t)smp->tag;
	enum pm_question question = 0;

	while (attributes[question] != smp->attribute)
		question++;

	/* A node that refuses the vendor's attribute has no FDR10. */
	bool answered = data ? take_answer(walk, node, number, smp, data) :
			       result == SMP_REFUSED && question == PM_ASK_EXTENDED_PORT_INFO;

	node->in_flight--;
	node->has_answered |= answered;
	if (!answered)
		node->ports[number].unanswered |= PM_BIT(question);
	/* Drop the first answer too: without the extended speeds it would show a slow link. */
	if (!answered && smp->extended_speeds)
		memset(node->ports[number].info, 0, SMP_DATA_SIZE);
	if (question == PM_ASK_PORT_INFO && !ask_again_for_speeds(walk, node, number, smp))
		follow_port_info(walk, node, number);
	enqueue(walk, node);
}

struct smp_job walk_job(struct walk *walk)
{
	return (struct smp_job){ walk, next, finish };
}

enum pm_discovery_status walk_result(const struct walk *walk, struct pm_topology *topology)
{
	if (walk->found.failed)
		return PM_DISCOVERY_FAILED;
	if (!walk->found.node_count)
		return PM_DISCOVERY_NO_ANSWER;

	const struct found_node *local = walk->found.nodes[0];

	/* With no link of our own, every other node would seem to have left. */
	if (!found_is_switch(local) && !local->ports[local->info.port].peer)
		return found_link(local, local->info.port).state == PM_LINK_DOWN ?
			       PM_DISCOVERY_PORT_DOWN :
			       PM_DISCOVERY_NO_ANSWER;
	found_describe(&walk->found, topology);
	return topology->failed ? PM_DISCOVERY_FAILED : PM_DISCOVERY_DONE;
}
