/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "pull.h"

#include "reach.h"

#include "osmperfmgr/fabric/selection.h"

#include <stdlib.h>

bool pull_takes_node(const struct pull *pull, const struct pm_node *node)
{
	return pull->chosen[node->ports] & PM_CHOSEN_NODE;
}

bool pull_keeps_switch(const struct pull *pull, uint32_t node)
{
	return pull->part[node] == pull->main_part &&
	       !pull_takes_node(pull, &pull->db->nodes[node]);
}

bool pull_keeps_cable(const struct pull *pull, const struct pm_port *port)
{
	uint32_t beyond = pm_switch_beyond(pull->db, port);

	return pull->kept[port - pull->db->ports] &&
	       (beyond == PM_NO_NODE || pull_keeps_switch(pull, beyond));
}

struct pull_uplinks pull_uplinks(const struct pull *pull, const struct pm_node *node)
{
	const struct pm_db *db = pull->db;
	bool at_the_top = !pm_switch_uplinks(db, node).expected;
	struct pull_uplinks uplinks = { 0 };

	PM_FOR_EACH_PORT(port, db, node) {
		uint32_t beyond = pm_switch_beyond(db, port);
		bool leaves_tree =
			beyond != PM_NO_NODE && pull->tree[beyond] != pull->tree[node - db->nodes];

		if (at_the_top ? !leaves_tree : !pm_port_is_uplink(db, node, port))
			continue;
		uplinks.now.expected++;
		uplinks.now.up += (port->flags & PM_PORT_LINKED) != 0;
		uplinks.left += pull_keeps_cable(pull, port);
	}
	return uplinks;
}

static uint32_t *find_trees(const struct pm_db *db)
{
	bool *between_tiers = calloc((size_t)db->port_count + 1, sizeof(bool));

	if (!between_tiers)
		return NULL;
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			between_tiers[port - db->ports] =
				pm_switch_beyond(db, port) != PM_NO_NODE &&
				pm_place(db, &db->nodes[port->peer]).tier !=
					pm_place(db, node).tier;

	uint32_t *tree = reach_parts(db, between_tiers);

	free(between_tiers);
	return tree;
}

static bool find_main_part(struct pull *pull)
{
	const struct pm_db *db = pull->db;
	uint32_t *weight = calloc((size_t)db->node_count + 1, sizeof(*weight));
	uint64_t sm = db->stat[PM_STAT_MASTER_SM] ? db->stat[PM_STAT_MASTER_SM] :
						    db->stat[PM_STAT_PORT_GUID];

	if (!weight)
		return false;
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			uint32_t leaf = pm_switch_beyond(db, port);

			if (leaf != PM_NO_NODE && pull->kept[port - db->ports] &&
			    pm_node_is_adapter(db, node))
				weight[pull->part[leaf]] += 2U + (pm_port_guid(node, port) == sm);
		}
	}
	pull->main_part = PM_NO_NODE;
	for (uint32_t i = 0; i < db->node_count; i++)
		if (db->nodes[i].type == PM_NODE_SWITCH && pull->part[i] == i &&
		    !pull_takes_node(pull, &db->nodes[i]) &&
		    (pull->main_part == PM_NO_NODE || weight[i] > weight[pull->main_part]))
			pull->main_part = i;
	free(weight);
	return true;
}

bool pull_open(struct pull *pull, const struct pm_db *db, const uint8_t *chosen)
{
	*pull = (struct pull){ .db = db,
			       .chosen = chosen,
			       .kept = calloc((size_t)db->port_count + 1, sizeof(bool)) };
	if (!pull->kept)
		return false;
	for (uint32_t i = 0; i < db->port_count; i++)
		pull->kept[i] = db->ports[i].flags & PM_PORT_LINKED && !chosen[i];
	pull->part = reach_parts(db, pull->kept);
	pull->tree = find_trees(db);
	return pull->part && pull->tree && find_main_part(pull);
}

void pull_free(struct pull *pull)
{
	free(pull->kept);
	free(pull->part);
	free(pull->tree);
}

struct count {
	const struct pull *pull;
	struct forwarding forwarding;
	uint32_t *senders;	      /* per node: the adapters' ports on it that stay */
	uint32_t *leaves, leaf_count; /* the switches that have any */
	bool *affected; /* per LID: a switch that is not taken sends it over a chosen cable */
};

static bool stays(const struct pull *pull, const struct pm_node *node, const struct pm_port *port)
{
	return pm_node_is_adapter(pull->db, node) &&
	       pm_switch_beyond(pull->db, port) != PM_NO_NODE && pull_keeps_cable(pull, port);
}

static void mark_lids_sent_to(struct count *count, const struct pm_port *port)
{
	for (uint32_t lid = forwarding_next_lid(&count->forwarding, port, 0);
	     lid && lid < PM_MOST_LIDS; lid = forwarding_next_lid(&count->forwarding, port, lid))
		count->affected[lid] = true;
}

static void list_leaves_and_lids(struct count *count)
{
	const struct pm_db *db = count->pull->db;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			uint32_t beyond = pm_switch_beyond(db, port);

			if (stays(count->pull, node, port) && !count->senders[beyond]++)
				count->leaves[count->leaf_count++] = beyond;
			if (count->pull->chosen[port - db->ports] && beyond != PM_NO_NODE &&
			    !pull_takes_node(count->pull, &db->nodes[beyond]))
				mark_lids_sent_to(count, port);
		}
	}
}

static bool crosses(const struct count *count, uint32_t here, uint32_t lid)
{
	const struct pm_db *db = count->pull->db;
	uint32_t most_hops = MOST_HOPS;

	for (const struct pm_port *port; most_hops-- && here != PM_NO_NODE &&
					 (port = forwarding_port(&count->forwarding, here, lid));
	     here = pm_switch_beyond(db, port))
		if (count->pull->chosen[port - db->ports])
			return true;
	return false;
}

static uint64_t moved_routes_to(const struct count *count, uint32_t lid)
{
	uint64_t moved = 0;

	if (lid >= PM_MOST_LIDS || !count->affected[lid])
		return 0;
	for (uint32_t i = 0; i < count->leaf_count; i++)
		if (crosses(count, count->leaves[i], lid))
			moved += count->senders[count->leaves[i]];
	return moved;
}

uint64_t pull_moved_routes(const struct pull *pull, struct route_tables tables)
{
	const struct pm_db *db = pull->db;
	size_t nodes = (size_t)db->node_count + 1;
	struct count count = { .pull = pull,
			       .senders = calloc(nodes, sizeof(uint32_t)),
			       .leaves = calloc(nodes, sizeof(uint32_t)),
			       .affected = calloc(PM_MOST_LIDS, sizeof(bool)) };
	uint64_t moved = UINT64_MAX;

	if (tables.bytes && count.senders && count.leaves && count.affected &&
	    forwarding_open(&count.forwarding, db, tables)) {
		moved = 0;
		list_leaves_and_lids(&count);
		PM_FOR_EACH_NODE(node, db)
			PM_FOR_EACH_PORT(port, db, node)
				if (stays(pull, node, port))
					moved += moved_routes_to(
						&count,
						forwarding_next_lid(&count.forwarding, port, 0));
	}
	free(count.forwarding.table);
	free(count.senders);
	free(count.leaves);
	free(count.affected);
	return moved;
}
