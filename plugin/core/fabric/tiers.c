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

bool pm_find_tiers(const struct pm_db *db, struct pm_place *places)
{
	uint32_t *adapters = calloc((size_t)db->node_count + 1, sizeof(*adapters));
	uint32_t *queue = calloc((size_t)db->node_count + 1, sizeof(*queue));
	bool has_memory = adapters && queue;

	if (has_memory) {
		count_adapters(db, adapters);
		rank_from_leaves(db, places, adapters, queue);
	}
	free(adapters);
	free(queue);
	return has_memory;
}
