/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/links.h"

#include "osmperfmgr/fabric/selection.h"
#include <string.h>

const char *pm_node_type_name(uint8_t type)
{
	static const char *const names[] = {
		[PM_NODE_CA] = "ca",
		[PM_NODE_SWITCH] = "switch",
		[PM_NODE_ROUTER] = "router",
	};

	return type < PM_ARRAY_SIZE(names) ? names[type] : NULL;
}

bool pm_node_listed(const struct pm_db *db, const struct pm_node *node)
{
	return !(node->flags & PM_NODE_IGNORED) &&
	       !(node->flags & PM_NODE_ABSENT && db->stat[PM_STAT_HIDE_ABSENT]);
}

/* On NVIDIA's switches, which alone have a known tick, it is one past the panel's last port. */
static bool is_aggregation_port(const struct pm_node *node, uint8_t number)
{
	return node->tick && number == node->last_number &&
	       (number == 37 || number == 41 || number == 65 || number == 81 || number == 129);
}

/* A node name map may have given it any name. */
bool pm_node_is_internal(const struct pm_db *db, const struct pm_node *node)
{
	const struct pm_port *port = node->type == PM_NODE_CA && node->last_number == 1 ?
					     pm_node_port(db, node, 1) :
					     NULL;

	return port && ((port->peer != PM_NO_NODE &&
			 is_aggregation_port(&db->nodes[port->peer], port->peer_number)) ||
			pm_name_is_internal(pm_node_name(db, node)));
}

bool pm_name_is_internal(const char *name)
{
	return strcasestr(name, "Aggregation Node");
}

bool pm_port_degraded(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *peer = port->flags & PM_PORT_LINKED ? pm_port_peer(db, port) : NULL;

	return peer && pm_link_degraded(&port->link, &peer->link);
}

static uint32_t precedence(const struct pm_node *node)
{
	return !(node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED)) * 2U +
	       (node->type == PM_NODE_SWITCH);
}

bool pm_port_leads_cable(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(db, port);

	if (!peer)
		return false;
	if (pm_port_peer(db, peer) != port)
		return port->flags & PM_PORT_LINKED;

	uint32_t ours = precedence(node), theirs = precedence(&db->nodes[port->peer]);

	return ours == theirs ? port <= peer : ours > theirs;
}

bool pm_switch_lost(const struct pm_db *db, const struct pm_node *node)
{
	if (node->type != PM_NODE_SWITCH || !(node->flags & PM_NODE_ABSENT))
		return false;
	PM_FOR_EACH_PORT(port, db, node)
		if (port->peer != PM_NO_NODE)
			return true;
	return false;
}

bool pm_port_lost(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	return !(port->flags & PM_PORT_LINKED) &&
	       (pm_switch_lost(db, node) ||
		(pm_port_far_end(db, port) && pm_switch_lost(db, &db->nodes[port->peer])));
}

bool pm_link_to_internal_node(const struct pm_db *db, const struct pm_node *node,
			      const struct pm_port *port)
{
	return pm_node_is_internal(db, node) ||
	       (port->peer != PM_NO_NODE && pm_node_is_internal(db, &db->nodes[port->peer]));
}

bool pm_node_is_adapter(const struct pm_db *db, const struct pm_node *node)
{
	return node->type != PM_NODE_SWITCH && !pm_node_is_internal(db, node);
}

bool pm_is_chosen_end(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port, const uint8_t *chosen)
{
	uint8_t how = chosen[port - db->ports];

	return how && (pm_port_far_end(db, port) || how & PM_CHOSEN_PORT) &&
	       pm_port_number(db, node, port) && !pm_link_to_internal_node(db, node, port);
}
