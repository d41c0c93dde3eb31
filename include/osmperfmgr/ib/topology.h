/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric's shape, as opensm's tables or a discovery give it to the DB. */
#ifndef OSMPERFMGR_IB_TOPOLOGY_H
#define OSMPERFMGR_IB_TOPOLOGY_H

#include <stdio.h>

#include "osmperfmgr/ib/link.h"

/* A subnet has 49,151 LIDs. The rest is room for nodes that have left. */
#define PM_MAX_NODES (1U << 18)
#define PM_MAX_PORTS (1U << 21)

/* NodeInfo's NodeType. */
enum pm_node_type { PM_NODE_CA = 1, PM_NODE_SWITCH, PM_NODE_ROUTER };

struct pm_topology_port {
	uint64_t guid;
	uint64_t peer_guid; /* of the node at the far end; 0 if there is none */
	struct pm_link link;
	uint16_t lid; /* where its PMA answers; 0 if nowhere */
	uint8_t number;
	uint8_t peer_number;
	uint8_t sl;
};

struct pm_topology_node {
	uint64_t guid;
	uint32_t name;	/* offset in names */
	uint32_t ports; /* index of its first port */
	uint16_t port_count;
	uint8_t type; /* enum pm_node_type */
};

/* All zeros is an empty topology. */
struct pm_topology {
	struct pm_topology_node *nodes;
	struct pm_topology_port *ports;
	char *names;
	uint32_t node_count, port_count, names_size;
	uint32_t node_room, port_room, names_room;
	bool failed; /* out of memory or past a limit: the DB refuses it */
};

/* Nodes come in any order, each followed by its ports. A switch's port 0 only if it is enhanced. */
void pm_topology_add_node(struct pm_topology *topology, uint64_t guid, uint8_t type,
			  const char *name);
void pm_topology_add_port(struct pm_topology *topology, const struct pm_topology_port *port);
void pm_topology_free(struct pm_topology *topology);

/* The pipe from the discovery program, which is of the same build. Not a file format. */
bool pm_topology_write(const struct pm_topology *topology, FILE *out);

/* Returns the name to use, in memory from malloc(). */
typedef char *pm_rename_fn(void *context, uint64_t guid, const char *description);

bool pm_topology_read(struct pm_topology *topology, FILE *in, pm_rename_fn *rename_node,
		      void *context);

#endif
