/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/apply_topology.h"

#include <stdlib.h>

#include "fill_gaps.h"
#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/fabric/cluster.h"

#define CONTESTED UINT32_MAX

static void set_linked(const struct pm_db *db, struct pm_port *port, bool linked)
{
	if (linked == !!(port->flags & PM_PORT_LINKED))
		return;
	if (db->has_topology || port->read_ms)
		pm_port_note(port, PM_NOTE_UNREAD, true);
	if (linked)
		port->flags = (port->flags & ~PM_PORT_MISSED) | PM_PORT_LINKED;
	else
		/* Its last errors may say why it went down. */
		port->flags = (port->flags & ~(PM_PORT_LINKED | PM_PORT_RATES)) | PM_PORT_DUE;
}

static void count_flap(struct pm_db *db, struct pm_port *port, int64_t wall_ms)
{
	if (port->flags & PM_PORT_LINKED)
		pm_recent_add_open(port, PM_SEEN_DOWN, 1, wall_ms,
				   db->stat[PM_STAT_ALERT_WINDOW_MS]);
	set_linked(db, port, false);
}

/*
 * Only an end that is seen to be down says something about a cable. The cables behind it are just
 * out of sight, and opensm itself sends a link back to INIT when it has lost the peer's NodeInfo.
 */
static void count_flaps(struct pm_db *db, const struct pm_topology *topology,
			const struct pm_topology_node *node, int64_t wall_ms)
{
	for (uint32_t i = 0; i < node->port_count; i++) {
		const struct pm_topology_port *seen = &topology->ports[node->ports + i];

		if (seen->peer_guid || seen->link.state != PM_LINK_DOWN ||
		    seen->unseen & PM_UNSEEN_PEER)
			continue;

		struct pm_port *port = pm_node_port(db, pm_db_find(db, node->guid), seen->number);
		struct pm_port *peer = port->flags & PM_PORT_LINKED ? pm_port_peer(db, port) : NULL;

		if (peer && pm_port_peer(db, peer) == port)
			count_flap(db, peer, wall_ms);
		count_flap(db, port, wall_ms);
	}
}

static void lose_port(const struct pm_db *db, struct pm_port *port)
{
	set_linked(db, port, false);
	pm_redirect_drop(port);
	port->link.state = PM_LINK_DOWN;
	port->link.lanes = 0;
	port->link.speed = PM_SPEED_UNKNOWN;
	port->lid = 0;
}

static void set_peer(struct pm_db *db, struct pm_port *port, uint32_t peer, uint8_t number)
{
	if (db->has_topology && (port->peer != peer || port->peer_number != number)) {
		pm_port_note(port, PM_NOTE_NEW_CABLE, true);
		if (port->peer != PM_NO_NODE)
			pm_cells_set(&port->cells, PM_CELL_FORMER_PEER, port->peer_number,
				     db->nodes[port->peer].guid);
	}
	pm_port_set_peer(db, port, peer, number);
}

static void follow_port(struct pm_db *db, struct pm_node *node, const struct pm_topology_port *seen)
{
	struct pm_port *port = pm_node_port(db, node, seen->number);
	const struct pm_node *peer = seen->peer_guid ? pm_db_find(db, seen->peer_guid) : NULL;

	if (port->lid != seen->lid) {
		pm_redirect_drop(port);
		node->rest = 0;
		/* It has not been tried at this LID. */
		node->unanswered_tries = PM_MIN(node->unanswered_tries, 1);
		node->flags &= ~PM_NODE_REDISCOVERY_FLAGS;
		port->flags |= PM_PORT_DUE;
		/* What is in flight went to a LID that may now be another node's. */
		db->generation++;
	}
	if (peer)
		set_peer(db, port, (uint32_t)(peer - db->nodes), seen->peer_number);
	set_linked(db, port, peer);
	port->flags &= ~PM_PORT_PEER_SILENT;
	if (seen->unseen & PM_UNSEEN_PEER)
		port->flags |= PM_PORT_PEER_SILENT;
	pm_port_set_guid(node, port, seen->guid);
	/* Its corrections were of other bits, and a lane that was idle has no last reading. */
	if (port->link.lanes != seen->link.lanes || port->link.speed != seen->link.speed)
		pm_fec_interrupt(db, port);
	port->link = seen->link;
	port->lid = seen->lid;
	port->sl = seen->sl;
}

static void follow_node(struct pm_db *db, struct pm_node *node, const struct pm_topology *topology,
			const struct pm_topology_node *seen)
{
	uint32_t present[(UINT8_MAX + 1) / 32] = { 0 };

	for (uint32_t i = 0; seen && i < seen->port_count; i++) {
		const struct pm_topology_port *port = &topology->ports[seen->ports + i];

		follow_port(db, node, port);
		present[port->number / 32] |= PM_BIT(port->number % 32);
	}
	PM_FOR_EACH_PORT(port, db, node) {
		uint8_t number = pm_port_number(db, node, port);

		if (!(present[number / 32] & PM_BIT(number % 32))) {
			db->generation += port->lid != 0;
			lose_port(db, port);
		}
	}
}

/*
 * A reply does not name its node. A host that has just been plugged in still has its LID from
 * elsewhere, so only a LID that one working port claims is asked.
 */
static bool withhold_doubtful_lids(struct pm_topology *topology)
{
	uint32_t *owners = calloc(UINT16_MAX + 1, sizeof(*owners));

	if (!owners)
		return false;
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct pm_topology_node *node = &topology->nodes[i];

		for (uint32_t at = node->ports; at < node->ports + node->port_count; at++) {
			struct pm_topology_port *port = &topology->ports[at];
			uint32_t owner = 1 + (node->type == PM_NODE_SWITCH ? node->ports : at);

			if (node->type != PM_NODE_SWITCH && port->link.state == PM_LINK_INIT)
				port->lid = 0;
			owners[port->lid] = !owners[port->lid] || owners[port->lid] == owner ?
						    owner :
						    CONTESTED;
		}
	}
	for (uint32_t at = 0; at < topology->port_count; at++)
		if (owners[topology->ports[at].lid] == CONTESTED)
			topology->ports[at].lid = 0;
	free(owners);
	return true;
}

/* Later this tells a host that has renumbered its adapters from two hosts of one name. */
static void note_siblings(struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db)
		if (node->type == PM_NODE_CA && !node->had_sibling &&
		    !(node->flags & PM_NODE_ABSENT))
			PM_FOR_EACH_ADAPTER(other, db, node)
				node->had_sibling |=
					other != node && !(other->flags & PM_NODE_ABSENT);
}

bool pm_db_apply(struct pm_db *db, struct pm_topology *topology, bool ignore_cas, int64_t wall_ms)
{
	uint32_t next = 0;

	if (!pm_fill_gaps(db, topology) || !withhold_doubtful_lids(topology) ||
	    !pm_db_extend(db, topology, wall_ms))
		return false;
	for (uint32_t i = 0; i < topology->node_count; i++)
		count_flaps(db, topology, &topology->nodes[i], wall_ms);
	PM_FOR_EACH_NODE(node, db) {
		const struct pm_topology_node *seen = NULL;
		uint8_t before = node->flags;

		if (next < topology->node_count && topology->nodes[next].guid == node->guid) {
			seen = &topology->nodes[next++];
			node->type = seen->type;
			node->flags &= ~PM_NODE_ABSENT;
		} else if (!(node->flags & PM_NODE_ABSENT)) {
			/* It may come back with other firmware. */
			node->flags = (node->flags & ~PM_NODE_CAPS_FRESH) | PM_NODE_ABSENT;
			node->left_s = (uint32_t)(wall_ms / 1000);
			node->unanswered_tries = node->rest = node->refusals = 0;
		}
		if ((node->flags ^ before) & PM_NODE_ABSENT)
			pm_db_drop_places(db);
		node->flags &= ~PM_NODE_IGNORED;
		if (ignore_cas && node->type == PM_NODE_CA)
			node->flags |= PM_NODE_IGNORED;
		follow_node(db, node, topology, seen);
		if (node->flags & PM_NODE_IGNORED)
			PM_FOR_EACH_PORT(port, db, node)
				pm_port_note(port, PM_NOTE_UNREAD, false);
	}
	db->has_topology = true;
	pm_cluster_update(db);
	note_siblings(db);
	return true;
}
