/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "paths.h"

#include <stdlib.h>

#define UNREACHED UINT32_MAX

/* Each array is by node. */
struct search {
	const struct pm_db *db;
	bool *chosen;
	bool *is_leaf; /* a switch that a chosen host is cabled to */
	bool *on_path;
	uint32_t *distance, *queue;
};

/* The switch at the far end, or PM_NO_NODE. Hosts pass nothing on. */
static uint32_t next_switch(const struct pm_db *db, const struct pm_port *port, bool also_down)
{
	return (also_down || port->flags & PM_PORT_LINKED) && pm_port_far_end(db, port) &&
			       db->nodes[port->peer].type == PM_NODE_SWITCH ?
		       port->peer :
		       PM_NO_NODE;
}

/* Leaves the switches in the queue, nearest first, and returns how many. */
static uint32_t measure_from(const struct search *search, uint32_t leaf, bool also_down)
{
	const struct pm_db *db = search->db;
	uint32_t count = 1;

	search->queue[0] = leaf;
	search->distance[leaf] = 0;
	for (uint32_t at = 0; at < count; at++) {
		uint32_t here = search->queue[at];

		PM_FOR_EACH_PORT(port, db, &db->nodes[here]) {
			uint32_t there = next_switch(db, port, also_down);

			if (there == PM_NO_NODE || search->distance[there] != UNREACHED)
				continue;
			search->distance[there] = search->distance[here] + 1;
			search->queue[count++] = there;
		}
	}
	return count;
}

/* Chooses the shortest paths from all other leaves to this one, in one pass towards it. */
static void choose_from(const struct search *search, uint32_t leaf, bool also_down)
{
	const struct pm_db *db = search->db;
	uint32_t count = measure_from(search, leaf, also_down);

	for (uint32_t at = count; --at;) {
		uint32_t here = search->queue[at];

		if (!search->is_leaf[here] && !search->on_path[here])
			continue;
		PM_FOR_EACH_PORT(port, db, &db->nodes[here]) {
			uint32_t there = next_switch(db, port, also_down);

			if (there == PM_NO_NODE ||
			    search->distance[there] != search->distance[here] - 1)
				continue;
			search->on_path[there] = true;
			search->chosen[port - db->ports] = true;
			search->chosen[pm_port_peer(db, port) - db->ports] = true;
		}
	}
	for (uint32_t at = 0; at < count; at++) {
		search->distance[search->queue[at]] = UNREACHED;
		search->on_path[search->queue[at]] = false;
	}
}

/* Returns whether any cable between switches is down. */
static bool find_leaves(const struct search *search)
{
	const struct pm_db *db = search->db;
	bool any_down = false;

	PM_FOR_EACH_NODE(node, db) {
		search->distance[node - db->nodes] = UNREACHED;
		PM_FOR_EACH_PORT(port, db, node) {
			uint32_t there = next_switch(db, port, true);

			if (there == PM_NO_NODE)
				continue;
			if (node->type == PM_NODE_SWITCH)
				any_down |= !(port->flags & PM_PORT_LINKED);
			else if (search->chosen[port - db->ports])
				search->is_leaf[there] = true;
		}
	}
	return any_down;
}

bool paths_add(const struct pm_db *db, bool *chosen, struct pm_error *error)
{
	size_t nodes = (size_t)db->node_count + 1;
	struct search search = { db,
				 chosen,
				 calloc(nodes, sizeof(bool)),
				 calloc(nodes, sizeof(bool)),
				 calloc(nodes, sizeof(uint32_t)),
				 calloc(nodes, sizeof(uint32_t)) };
	bool has_memory = search.is_leaf && search.on_path && search.distance && search.queue;
	bool any_down = has_memory && find_leaves(&search);

	/* First the paths with every cable up, and then the detours around those that are down. */
	for (uint32_t node = 0; has_memory && node < db->node_count; node++) {
		if (search.is_leaf[node])
			choose_from(&search, node, true);
		if (search.is_leaf[node] && any_down)
			choose_from(&search, node, false);
	}
	free(search.is_leaf);
	free(search.on_path);
	free(search.distance);
	free(search.queue);
	return has_memory || pm_fail(error, "out of memory");
}
