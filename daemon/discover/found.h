/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The nodes that a walk has found, with their raw answers, and the topology that those make. */
#ifndef DAEMON_DISCOVER_FOUND_H
#define DAEMON_DISCOVER_FOUND_H

#include "osmperfmgr/ib/topology.h"
#include "smp.h"

struct found_port {
	uint64_t guid;
	struct found_node *peer;
	uint8_t peer_number;
	/* Sets of PM_BIT(enum pm_question). A switch's own questions are on its port 0. */
	uint8_t to_ask, unanswered;
	uint8_t sm_state, sm_priority; /* from SMInfo, if that was answered */
	uint8_t info[SMP_DATA_SIZE], extended_info[SMP_DATA_SIZE];
};

struct found_node {
	struct smp_node_info info; /* the first answer */
	uint32_t index;
	bool enhanced_port_zero;
	char description[SMP_DATA_SIZE + 1];

	/* The directed route to this node, and its place in the queue of nodes to ask. */
	uint8_t hops, path[SMP_MAX_HOPS];
	uint8_t in_flight;
	uint16_t first_to_ask; /* no lower port has a question */
	bool queued, has_answered;
	struct found_node *next_queued;

	struct found_port ports[]; /* from 0 to info.port_count */
};

/* All zeros is empty. */
struct found {
	struct found_node **nodes; /* the local one first */
	uint32_t node_count, node_room, port_count;
	void *by_guid;
	bool failed; /* out of memory, or past a limit */
};

struct found_node *found_find(const struct found *found, uint64_t guid);

/* NULL, with "failed" set, if memory is short or a limit is reached. */
struct found_node *found_add(struct found *found, const struct smp_node_info *info);

void found_free(struct found *found);

static inline bool found_is_switch(const struct found_node *node)
{
	return node->info.type == PM_NODE_SWITCH;
}

static inline bool found_has_sm(const struct found_node *node, uint8_t number)
{
	return !(found_is_switch(node) && number) && smp_is_sm(node->ports[number].info);
}

/* Its state is PM_LINK_UNKNOWN if PortInfo was not answered. */
struct pm_link found_link(const struct found_node *node, uint8_t number);

/* Adds it all to an empty topology, and marks what was not answered. */
void found_describe(const struct found *found, struct pm_topology *topology);

#endif
