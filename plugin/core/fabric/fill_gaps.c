/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A port is "open" if nothing says that its last cable is gone, and nothing showed its peer. All
 * that the DB's cables lead to from there is hidden, and stays. Whatever else is missing has left.
 */
#include "fill_gaps.h"

#include <stdlib.h>
#include <string.h>

struct port_note {
	const struct pm_topology_port *seen;
	bool cable_kept;
};

struct gaps {
	const struct pm_db *db;
	struct port_note *ports; /* as in the DB */
	bool *placed;		 /* per node of the DB: it is seen, or listed as hidden */
	uint32_t *hidden;	 /* indexes of nodes */
	uint32_t hidden_count;
	uint32_t seen_lids[(UINT16_MAX + 1) / 32];
	struct pm_topology whole;
};

static bool has_gaps(const struct pm_topology *topology)
{
	for (uint32_t i = 0; i < topology->port_count; i++) {
		const struct pm_topology_port *port = &topology->ports[i];

		if (port->unseen || port->link.state == PM_LINK_UNKNOWN ||
		    (port->number && !port->peer_guid && port->link.state != PM_LINK_DOWN))
			return true;
	}
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (!strcmp(topology->names + topology->nodes[i].name, PM_NAME_UNKNOWN))
			return true;
	return false;
}

static struct port_note *note_of(const struct gaps *gaps, const struct pm_port *port)
{
	return &gaps->ports[port - gaps->db->ports];
}

static void note_node(struct gaps *gaps, const struct pm_topology *topology,
		      const struct pm_topology_node *seen)
{
	const struct pm_node *node = pm_db_find(gaps->db, seen->guid);

	if (node)
		gaps->placed[node - gaps->db->nodes] = true;
	for (uint32_t i = 0; i < seen->port_count; i++) {
		const struct pm_topology_port *port = &topology->ports[seen->ports + i];
		const struct pm_port *old =
			node ? pm_node_port(gaps->db, node, port->number) : NULL;

		if (old)
			note_of(gaps, old)->seen = port;
		if (seen->type == PM_NODE_SWITCH || port->link.state != PM_LINK_INIT)
			gaps->seen_lids[port->lid / 32] |= PM_BIT(port->lid % 32);
	}
}

static bool is_open(const struct pm_port *old, const struct pm_topology_port *seen)
{
	if (seen->peer_guid || seen->link.state == PM_LINK_DOWN)
		return false;
	/*
	 * A link that has fallen back to INIT has been down, and its silent peer is off or hung. If
	 * it was in INIT all along, one silence may be a lost SMP, but not two.
	 */
	if (seen->link.state == PM_LINK_INIT)
		return old->link.state == PM_LINK_INIT && !(old->flags & PM_PORT_PEER_SILENT);
	return true;
}

static bool has_last_peer(const struct pm_db *db, const struct pm_port *old,
			  const struct pm_topology_port *port)
{
	return old->flags & PM_PORT_LINKED && old->peer != PM_NO_NODE &&
	       port->peer_guid == db->nodes[old->peer].guid &&
	       port->peer_number == old->peer_number;
}

/* From a port that is open or hidden, unless the far end shows that the cable is gone. */
static void follow_cable(struct gaps *gaps, const struct pm_port *port)
{
	const struct pm_db *db = gaps->db;
	const struct pm_port *peer = port->flags & PM_PORT_LINKED ? pm_port_peer(db, port) : NULL;

	if (!peer || pm_port_peer(db, peer) != port)
		return;

	struct port_note *far = note_of(gaps, peer);

	if (far->seen && !is_open(peer, far->seen) && !has_last_peer(db, peer, far->seen))
		return;
	far->cable_kept = note_of(gaps, port)->cable_kept = true;
	if (!gaps->placed[port->peer]) {
		gaps->placed[port->peer] = true;
		gaps->hidden[gaps->hidden_count++] = port->peer;
	}
}

static void find_hidden_nodes(struct gaps *gaps)
{
	const struct pm_db *db = gaps->db;

	for (uint32_t i = 0; i < db->port_count; i++)
		if (gaps->ports[i].seen && is_open(&db->ports[i], gaps->ports[i].seen))
			follow_cable(gaps, &db->ports[i]);
	for (uint32_t i = 0; i < gaps->hidden_count; i++) {
		const struct pm_node *node = &db->nodes[gaps->hidden[i]];

		if (node->type == PM_NODE_SWITCH)
			PM_FOR_EACH_PORT(port, db, node)
				follow_cable(gaps, port);
	}
}

/* Not one that another port now has, nor one from a state file, which may be of any age. */
static uint16_t last_lid(const struct gaps *gaps, const struct pm_port *old)
{
	bool taken = gaps->seen_lids[old->lid / 32] & PM_BIT(old->lid % 32);

	return taken || !gaps->db->has_topology ? 0 : old->lid;
}

static void fill_link(const struct gaps *gaps, const struct pm_port *old,
		      struct pm_topology_port *port)
{
	bool same_cable = port->peer_guid ? has_last_peer(gaps->db, old, port) :
					    !(old->flags & PM_PORT_LINKED);

	if (port->link.state != PM_LINK_UNKNOWN) {
		if (port->unseen & PM_UNSEEN_SPEED && same_cable) {
			port->link.speeds = old->link.speeds;
			port->link.speed = port->link.lanes ? old->link.speed : PM_SPEED_UNKNOWN;
		}
	} else if (same_cable) {
		port->link = old->link;
	} else if (!port->peer_guid) {
		port->link = (struct pm_link){ .speeds = old->link.speeds,
					       .widths = old->link.widths,
					       .state = PM_LINK_DOWN };
		port->unseen |= PM_UNSEEN_PEER;
	}
}

static void add_port(struct gaps *gaps, const struct pm_port *old, struct pm_topology_port port)
{
	if (port.unseen & PM_UNSEEN_PORT && !old)
		return;
	if (port.unseen & PM_UNSEEN_SPEED) {
		port.link.speeds = 0;
		port.link.speed = PM_SPEED_UNKNOWN;
	}
	if (old && !port.peer_guid && note_of(gaps, old)->cable_kept) {
		port.peer_guid = gaps->db->nodes[old->peer].guid;
		port.peer_number = old->peer_number;
		if (port.link.state == PM_LINK_INIT)
			port.unseen |= PM_UNSEEN_PEER;
	}
	if (old && port.unseen & PM_UNSEEN_LID)
		port.lid = last_lid(gaps, old);
	if (old)
		fill_link(gaps, old, &port);
	pm_topology_add_port(&gaps->whole, &port);
}

/* Each port of an adapter is found, or hidden, by its own cable. */
static void add_hidden_ports(struct gaps *gaps, const struct pm_node *node, bool all)
{
	PM_FOR_EACH_PORT(old, gaps->db, node) {
		const struct port_note *note = note_of(gaps, old);

		if (!note->seen && (all || note->cable_kept))
			add_port(gaps, old,
				 (struct pm_topology_port){
					 .guid = pm_port_guid(node, old),
					 .number = pm_port_number(gaps->db, node, old),
					 .sl = old->sl,
					 .unseen = PM_UNSEEN_LID });
	}
}

static void add_seen_node(struct gaps *gaps, const struct pm_topology *topology,
			  const struct pm_topology_node *seen)
{
	const struct pm_node *node = pm_db_find(gaps->db, seen->guid);
	const char *name = topology->names + seen->name;

	if (node && !strcmp(name, PM_NAME_UNKNOWN))
		name = pm_node_name(gaps->db, node);
	pm_topology_add_node(&gaps->whole, seen->guid, seen->type, name);
	pm_topology_set_tick(&gaps->whole, seen->tick);
	pm_topology_set_nvidia(&gaps->whole, seen->nvidia);
	for (uint32_t i = 0; i < seen->port_count; i++) {
		const struct pm_topology_port *port = &topology->ports[seen->ports + i];

		add_port(gaps, node ? pm_node_port(gaps->db, node, port->number) : NULL, *port);
	}
	if (node)
		add_hidden_ports(gaps, node, false);
}

static void make_whole(struct gaps *gaps, const struct pm_topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++)
		note_node(gaps, topology, &topology->nodes[i]);
	find_hidden_nodes(gaps);
	for (uint32_t i = 0; i < topology->node_count; i++)
		add_seen_node(gaps, topology, &topology->nodes[i]);
	for (uint32_t i = 0; i < gaps->hidden_count; i++) {
		const struct pm_node *node = &gaps->db->nodes[gaps->hidden[i]];

		pm_topology_add_node(&gaps->whole, node->guid, node->type,
				     pm_node_name(gaps->db, node));
		add_hidden_ports(gaps, node, node->type == PM_NODE_SWITCH);
	}
}

bool pm_fill_gaps(const struct pm_db *db, struct pm_topology *topology)
{
	if (topology->failed || !has_gaps(topology))
		return true;

	struct gaps gaps = { .db = db,
			     .ports = calloc(db->port_count + 1, sizeof(*gaps.ports)),
			     .placed = calloc(db->node_count + 1, sizeof(*gaps.placed)),
			     .hidden = calloc(db->node_count + 1, sizeof(*gaps.hidden)),
			     .whole.losses = topology->losses,
			     .whole.sms = topology->sms };
	bool done = gaps.ports && gaps.placed && gaps.hidden;

	if (done) {
		make_whole(&gaps, topology);
		pm_topology_free(topology);
		*topology = gaps.whole;
	}
	free(gaps.ports);
	free(gaps.placed);
	free(gaps.hidden);
	return done;
}
