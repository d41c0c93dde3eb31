/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The cluster that the cables serve: hosts and their adapters, rails, tiers and uplinks. It follows
 * from the topology alone, with cables that are down as they last were.
 */
#ifndef OSMPERFMGR_FABRIC_CLUSTER_H
#define OSMPERFMGR_FABRIC_CLUSTER_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/fabric/links.h"

/* A node's place in the cluster. */
struct pm_place {
	/* These are node indexes, or PM_NO_NODE. */
	union {
		uint32_t host; /* of an adapter: its host's first adapter, which may be itself */
		uint32_t rail; /* of a switch: an adapter with its commonest device name */
	};
	uint32_t next_adapter; /* of the same host */
	uint8_t tier;	       /* 0 for an adapter, 1 for a leaf, and so on upwards */
	bool named;	       /* its name tells its host. Any other adapter is a host by itself. */
	bool off_rail;	       /* it is on a switch that is the rail of another device name */
};

/* Finds the places, unless the topology has not changed since. Readers get this done for them. */
void pm_cluster_update(struct pm_db *db);

/* Without that, or if memory was short, each adapter is a host and each switch a leaf. */
struct pm_place pm_place(const struct pm_db *db, const struct pm_node *node);

/* False for a factory name, such as an adapter has until its host has booted. */
bool pm_name_tells_host(const char *name);

/* "mlx5_4" of "gpu01 mlx5_4", or "". */
const char *pm_device_name(const char *name);

/* Each adapter of the host that this adapter is in. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_FOR_EACH_ADAPTER(each, db, node) \
	for (struct pm_node *each = pm_node_at(db, pm_place(db, node).host); each; \
	     each = pm_node_at(db, pm_place(db, each).next_adapter))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct pm_node *pm_node_at(const struct pm_db *db, uint32_t index)
{
	return index == PM_NO_NODE ? NULL : &db->nodes[index];
}

/* The switch at the far end of a cable that may be down, or PM_NO_NODE. Hosts pass nothing on. */
static inline uint32_t pm_switch_beyond(const struct pm_db *db, const struct pm_port *port)
{
	return pm_port_far_end(db, port) && db->nodes[port->peer].type == PM_NODE_SWITCH ?
		       port->peer :
		       PM_NO_NODE;
}

struct pm_cable_count {
	uint32_t expected, up;
};

/* The cables of the host that this adapter is in. */
struct pm_cable_count pm_host_cables(const struct pm_db *db, const struct pm_node *node);

/* True if the port is a switch's, and its cable leads to a switch of a higher tier. */
bool pm_port_is_uplink(const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port);

struct pm_cable_count pm_switch_uplinks(const struct pm_db *db, const struct pm_node *node);

/* True if the link has no cable: it leads to an aggregation node, or is inside a director. */
bool pm_link_is_internal(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port);

/* The adapter of the same host whose rail this one is on, if they have changed places. */
const struct pm_node *pm_swapped_with(const struct pm_db *db, const struct pm_node *node);

#endif
