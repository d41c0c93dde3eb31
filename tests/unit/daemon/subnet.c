/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "subnet.h"

#include <infiniband/mad.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../../model/world/random.h"

#define M_KEY UINT64_C(0x0123456789abcdef)

enum { SWITCHX = 0xc738, HAS_EXTENDED_SPEEDS = 1 << 14, UNSUPPORTED = 0x000c };

void subnet_require(const struct subnet *subnet, bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "seed %" PRIu64 ": not true: %s\n", subnet->seed, what);
	exit(EXIT_FAILURE);
}

static void add_cable(struct subnet *subnet, struct subnet_node *a, uint8_t a_number)
{
	/* Mostly to a switch. */
	struct subnet_node *b = subnet->nodes;

	for (uint32_t tries = 0; tries < 4 && (!tries || !b->is_switch); tries++)
		b = &subnet->nodes[random_below(&subnet->random, subnet->node_count)];

	uint8_t b_number = (uint8_t)(1 + random_below(&subnet->random, b->port_count));
	uint8_t speed = RANDOM_CHOICE(&subnet->random, uint8_t, PM_QDR, PM_FDR10, PM_EDR);

	if (a->ports[a_number].peer || b->ports[b_number].peer)
		return;
	a->ports[a_number] =
		(struct subnet_port){ .peer = b, .peer_number = b_number, .speed = speed };
	b->ports[b_number] =
		(struct subnet_port){ .peer = a, .peer_number = a_number, .speed = speed };
}

void subnet_make(struct subnet *subnet, uint64_t seed)
{
	uint64_t *random = &subnet->random;

	*subnet = (struct subnet){ .seed = seed, .random = seed };
	subnet->node_count = 2 + (uint32_t)random_below(random, SUBNET_NODES - 1);
	for (uint32_t i = 0; i < subnet->node_count; i++) {
		struct subnet_node *node = &subnet->nodes[i];

		node->guid = (random_below(random, UINT32_MAX) << 16) + (i + 1) * UINT64_C(16);
		node->is_switch = random_one_in(random, 3);
		node->enhanced = node->is_switch && random_one_in(random, 2);
		node->port_count = node->is_switch ? SUBNET_PORTS : 1 + random_one_in(random, 2);
		snprintf(node->name, sizeof(node->name), "node%" PRIu32, i);
	}
	if (!subnet->nodes->is_switch)
		subnet->local_port = (uint8_t)(1 + random_below(random, subnet->nodes->port_count));
	for (uint32_t number = 1; number <= SUBNET_PORTS / 2; number++)
		for (uint32_t i = 0; i < subnet->node_count; i++)
			if (number <= subnet->nodes[i].port_count)
				add_cable(subnet, &subnet->nodes[i], (uint8_t)number);
}

uint16_t subnet_lid(const struct subnet *subnet, const struct subnet_node *node, uint8_t number)
{
	return (uint16_t)(1 + (node - subnet->nodes) * 4 + (node->is_switch ? 0 : number));
}

static void cross(struct subnet_port *port)
{
	port->reached = true;
	if (subnet_is_up(port) && !port->peer->hung)
		port->peer->reached = port->peer->ports[port->peer_number].reached = true;
}

void subnet_survey(struct subnet *subnet)
{
	for (uint32_t i = 0; i < subnet->node_count; i++) {
		subnet->nodes[i].reached = !i;
		for (uint32_t number = 0; number <= SUBNET_PORTS; number++)
			subnet->nodes[i].ports[number].reached = false;
	}
	if (subnet->local_port)
		cross(&subnet->nodes->ports[subnet->local_port]);
	for (uint32_t step = 0; step < subnet->node_count * subnet->node_count; step++) {
		struct subnet_node *node = &subnet->nodes[step % subnet->node_count];

		if (node->is_switch && node->reached)
			for (uint32_t number = !node->enhanced; number <= SUBNET_PORTS; number++)
				cross(&node->ports[number]);
	}
}

/* NULL if the path leads nowhere. */
static struct subnet_node *follow_path(struct subnet *subnet, uint8_t *mad, uint8_t *entry)
{
	struct subnet_node *node = subnet->nodes;
	uint8_t path[IB_SUBNET_PATH_HOPS_MAX];

	mad_get_array(mad, 0, IB_DRSMP_PATH_F, path);
	*entry = subnet->local_port;
	for (uint32_t hop = 1; hop <= mad_get_field(mad, 0, IB_DRSMP_HOPCNT_F); hop++) {
		if (!node->is_switch && (hop > 1 || path[hop] != subnet->local_port))
			return NULL;
		if (path[hop] > node->port_count || !subnet_is_up(&node->ports[path[hop]]))
			return NULL;
		*entry = node->ports[path[hop]].peer_number;
		node = node->ports[path[hop]].peer;
		if (node->hung)
			return NULL;
	}
	return node;
}

/* Others know neither extended speeds nor the modifier's bit that asks for them. */
static bool is_modern(const struct subnet_node *node)
{
	for (uint32_t number = 0; number <= SUBNET_PORTS; number++)
		if (node->ports[number].speed == PM_EDR)
			return true;
	return false;
}

static void tell_port(const struct subnet *subnet, struct subnet_node *node, uint8_t number,
		      bool extended, uint8_t *data)
{
	struct subnet_port *port = &node->ports[number];
	uint8_t state = port->in_init ? PM_LINK_INIT : PM_LINK_ACTIVE;

	port->seen_down = number && !subnet_is_up(port);
	if (!node->is_switch || !number) {
		mad_set_field(data, 0, IB_PORT_LID_F, subnet_lid(subnet, node, number));
		mad_set_field(data, 0, IB_PORT_CAPMASK_F,
			      is_modern(node) ? HAS_EXTENDED_SPEEDS : 0);
	}
	mad_set_field(data, 0, IB_PORT_STATE_F, port->seen_down ? PM_LINK_DOWN : state);
	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, 2);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_ACTIVE_F, 4);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F,
		      extended && port->speed == PM_EDR ? 2 : 0);
}

/* Turns a request into its reply. */
static bool answer(struct subnet *subnet, uint8_t *mad)
{
	uint32_t modifier = mad_get_field(mad, 0, IB_MAD_ATTRMOD_F), number = modifier & INT32_MAX;
	bool extended = modifier >> 31;
	uint8_t entry, *data = mad + IB_SMP_DATA_OFFS;
	struct subnet_node *node = follow_path(subnet, mad, &entry);

	REQUIRE(subnet, mad_get_field64(mad, 0, IB_MAD_MKEY_F) == M_KEY);
	REQUIRE(subnet, mad_get_field(mad, 0, IB_MAD_METHOD_F) == IB_MAD_METHOD_GET);
	if (!node || number > node->port_count)
		return false;
	mad_set_field(mad, 0, IB_MAD_RESPONSE_F, 1);
	mad_set_field(mad, 0, IB_DRSMP_DIRECTION_F, 1);
	switch (mad_get_field(mad, 0, IB_MAD_ATTRID_F)) {
	case IB_ATTR_NODE_INFO:
		mad_set_field(data, 0, IB_NODE_TYPE_F,
			      node->is_switch ? IB_NODE_SWITCH : IB_NODE_CA);
		mad_set_field(data, 0, IB_NODE_NPORTS_F, node->port_count);
		mad_set_field64(data, 0, IB_NODE_GUID_F, node->guid);
		mad_set_field64(data, 0, IB_NODE_PORT_GUID_F,
				node->guid + (node->is_switch ? 0 : entry));
		mad_set_field(data, 0, IB_NODE_DEVID_F, SWITCHX);
		mad_set_field(data, 0, IB_NODE_LOCAL_PORT_F, entry);
		break;
	case IB_ATTR_NODE_DESC:
		memcpy(data, node->name, sizeof(node->name));
		break;
	case IB_ATTR_SWITCH_INFO:
		mad_set_field(data, 0, IB_SW_ENHANCED_PORT0_F, node->enhanced);
		break;
	case IB_ATTR_PORT_INFO:
		REQUIRE(subnet, subnet->garbage_percent || node->is_switch || number == entry);
		REQUIRE(subnet, subnet->garbage_percent || !extended || is_modern(node));
		tell_port(subnet, node, (uint8_t)number, extended, data);
		break;
	default:
		if (node->ports[number].speed == PM_FDR10)
			mad_set_field(data, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, 1);
		else if (node->enhanced)
			mad_set_field(mad, 0, IB_DRSMP_STATUS_F, UNSUPPORTED);
	}
	return true;
}

static void deliver(struct subnet *subnet, struct window *window, uint8_t *mad)
{
	uint64_t *random = &subnet->random;
	bool at_risk = !subnet->lost_attribute ||
		       subnet->lost_attribute == mad_get_field(mad, 0, IB_MAD_ATTRID_F);

	if ((at_risk && random_below(random, 100) < subnet->loss_percent) || !answer(subnet, mad)) {
		/* The kernel does not report every loss. */
		if (!random_one_in(random, 8))
			window_lost(window, mad);
		return;
	}
	if (random_below(random, 100) < subnet->garbage_percent)
		for (uint64_t count = random_below(random, 32); count; count--)
			mad[IB_SMP_DATA_OFFS + random_below(random, IB_SMP_DATA_SIZE)] =
				(uint8_t)random_below(random,
						      RANDOM_CHOICE(random, uint32_t, 4, 256));
	window_reply(window, mad, SMP_SIZE);
	if (random_one_in(random, 16))
		window_reply(window, mad, SMP_SIZE);
}

/* Of the SMPs in flight, those that follow the same path as this one. */
static uint32_t on_same_path(const struct window_send *flying, uint32_t count)
{
	enum { PATH = 128 };
	uint32_t same = 0;

	for (uint32_t i = 0; i <= count; i++)
		same += !memcmp(flying[i].mad + PATH, flying[count].mad + PATH, SMP_MAX_HOPS + 1);
	return same;
}

enum pm_discovery_status subnet_discover(struct subnet *subnet, struct pm_topology *topology)
{
	static struct window_send flying[WINDOW_MAX + 1];
	static struct window window;
	struct walk walk = { 0 };
	uint32_t count = 0;
	int64_t now_us = 0;

	window = (struct window){ .job = walk_job(&walk),
				  .m_key = M_KEY,
				  .size = RANDOM_CHOICE(&subnet->random, uint32_t, 1, 3,
							WINDOW_DEFAULT) };
	subnet->sent = 0;
	for (uint32_t i = 0; i < subnet->node_count; i++)
		for (uint32_t number = 0; number <= SUBNET_PORTS; number++)
			subnet->nodes[i].ports[number].seen_down = false;
	for (;;) {
		for (; window_next(&window, now_us, &flying[count]); count++, subnet->sent++) {
			REQUIRE(subnet, count < window.size);
			REQUIRE(subnet, subnet->garbage_percent ||
						on_same_path(flying, count) <= WALK_SMPS_PER_NODE);
		}
		if (!window.busy)
			break;
		if (!count) {
			now_us += 1000000;
			window_expire(&window, now_us);
			continue;
		}

		struct window_send *one = &flying[random_below(&subnet->random, count)];

		deliver(subnet, &window, one->mad);
		*one = flying[--count];
	}

	enum pm_discovery_status status = walk_result(&walk, topology);

	found_free(&walk.found);
	return status;
}
