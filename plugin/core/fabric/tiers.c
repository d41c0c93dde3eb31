/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "tiers.h"

#include <stdlib.h>

static void count_adapters(const struct pm_db *db, uint32_t *adapters)
{
	PM_FOR_EACH_NODE(node, db)
		if (pm_node_is_adapter(db, node))
			PM_FOR_EACH_PORT(port, db, node)
				if (pm_switch_beyond(db, port) != PM_NO_NODE)
					adapters[port->peer]++;
}

/* Storage or an SM may hang on a spine. It is then one that joins switches with far more hosts. */
static bool is_leaf(const struct pm_db *db, const uint32_t *adapters, uint32_t index)
{
	uint32_t fuller = PM_NO_NODE;

	PM_FOR_EACH_PORT(port, db, &db->nodes[index]) {
		uint32_t other = pm_switch_beyond(db, port);

		if (other == PM_NO_NODE || other == fuller || adapters[other] < 2 * adapters[index])
			continue;
		if (fuller != PM_NO_NODE)
			return false;
		fuller = other;
	}
	return adapters[index];
}

static void rank_from_leaves(const struct pm_db *db, struct pm_place *places,
			     const uint32_t *adapters, uint32_t *queue)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < db->node_count; i++) {
		places[i].tier = db->nodes[i].type == PM_NODE_SWITCH && is_leaf(db, adapters, i);
		if (places[i].tier)
			queue[count++] = i;
	}
	for (uint32_t at = 0; at < count; at++) {
		PM_FOR_EACH_PORT(port, db, &db->nodes[queue[at]]) {
			uint32_t above = pm_switch_beyond(db, port);

			if (above == PM_NO_NODE || places[above].tier)
				continue;
			places[above].tier = (uint8_t)PM_MIN(places[queue[at]].tier + 1, UINT8_MAX);
			queue[count++] = above;
		}
	}
	/* What no leaf leads to is a fabric with no hosts yet. */
	for (uint32_t i = 0; i < db->node_count; i++)
		if (db->nodes[i].type == PM_NODE_SWITCH && !places[i].tier)
			places[i].tier = 1;
}

/* The fullest leaf on a switch, and of equals the first, whatever the order of its ports. */
static uint32_t main_leaf_of(const struct pm_db *db, const struct pm_place *places,
			     const uint32_t *adapters, uint32_t index)
{
	uint32_t best = PM_NO_NODE;

	PM_FOR_EACH_PORT(port, db, &db->nodes[index]) {
		uint32_t leaf = pm_switch_beyond(db, port);

		if (leaf == PM_NO_NODE || places[leaf].tier != 1 || !adapters[leaf])
			continue;
		if (best == PM_NO_NODE || adapters[leaf] > adapters[best] ||
		    (adapters[leaf] == adapters[best] && leaf < best))
			best = leaf;
	}
	return best;
}

/* What the ranking has found so far, by node index. */
struct ranking {
	const struct pm_db *db;
	const uint32_t *adapters, *main_leaf;
};

/* A core joins the spines of different leaves. A leaf with no hosts shares its spines with one. */
static bool is_empty_leaf(const struct ranking *ranking, uint32_t index)
{
	const struct pm_db *db = ranking->db;
	uint32_t twin = PM_NO_NODE;

	PM_FOR_EACH_PORT(port, db, &db->nodes[index]) {
		uint32_t spine = pm_switch_beyond(db, port);

		if (spine == PM_NO_NODE)
			continue;

		uint32_t leaf = ranking->main_leaf[spine];

		if (leaf == PM_NO_NODE || (twin != PM_NO_NODE && leaf != twin))
			return false;
		twin = leaf;
	}
	return true;
}

/* True if it has over half as many adapters as the spine's main leaf. */
static bool is_well_filled(const struct ranking *ranking, uint32_t index, uint32_t spine)
{
	uint32_t leaf = ranking->main_leaf[spine];

	return leaf == PM_NO_NODE || 2 * ranking->adapters[index] > ranking->adapters[leaf];
}

static bool share_a_leaf(const struct ranking *ranking, uint32_t spine, uint32_t other)
{
	const struct pm_db *db = ranking->db;

	PM_FOR_EACH_PORT(port, db, &db->nodes[spine]) {
		uint32_t leaf = pm_switch_beyond(db, port);

		if (leaf == PM_NO_NODE || !is_well_filled(ranking, leaf, spine))
			continue;
		PM_FOR_EACH_PORT(uplink, db, &db->nodes[leaf])
			if (pm_switch_beyond(db, uplink) == other)
				return true;
	}
	return false;
}

/* Storage or an SM may also hang on a core. It has few hosts, and joins spines of different pods.
 */
static bool is_core_with_hosts(const struct ranking *ranking, uint32_t index)
{
	const struct pm_db *db = ranking->db;
	uint32_t first = PM_NO_NODE, other = PM_NO_NODE;

	PM_FOR_EACH_PORT(port, db, &db->nodes[index]) {
		uint32_t spine = pm_switch_beyond(db, port);

		if (spine == PM_NO_NODE)
			continue;
		if (is_well_filled(ranking, index, spine))
			return false;
		if (first == PM_NO_NODE)
			first = spine;
		else if (ranking->main_leaf[spine] != ranking->main_leaf[first])
			other = spine;
	}
	return other != PM_NO_NODE && !share_a_leaf(ranking, first, other);
}

/* Leaves and cores are both next to spines, so hosts alone do not tell them apart. */
static void tell_leaves_from_cores(const struct pm_db *db, struct pm_place *places,
				   const uint32_t *adapters, uint32_t *main_leaf)
{
	const struct ranking ranking = { db, adapters, main_leaf };

	for (uint32_t i = 0; i < db->node_count; i++)
		main_leaf[i] =
			places[i].tier == 2 ? main_leaf_of(db, places, adapters, i) : PM_NO_NODE;
	for (uint32_t i = 0; i < db->node_count; i++) {
		if (places[i].tier == 3 && is_empty_leaf(&ranking, i))
			places[i].tier = 1;
		else if (places[i].tier == 1 && is_core_with_hosts(&ranking, i))
			places[i].tier = 3;
	}
}

bool pm_find_tiers(const struct pm_db *db, struct pm_place *places)
{
	uint32_t *adapters = calloc((size_t)db->node_count + 1, sizeof(*adapters));
	uint32_t *scratch = calloc((size_t)db->node_count + 1, sizeof(*scratch));
	bool has_memory = adapters && scratch;

	if (has_memory) {
		count_adapters(db, adapters);
		rank_from_leaves(db, places, adapters, scratch);
		tell_leaves_from_cores(db, places, adapters, scratch);
	}
	free(adapters);
	free(scratch);
	return has_memory;
}
