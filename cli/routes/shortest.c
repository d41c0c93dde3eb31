/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "shortest.h"

#include "osmperfmgr/fabric/cluster.h"

#include <stdlib.h>

struct search {
	const struct pm_db *db;
	const uint32_t *party_at;
	uint8_t *use;
	bool *on_path; /* per node */
	struct distances distances;
};

static uint32_t next_switch(const struct pm_db *db, const struct pm_port *port, bool also_down)
{
	return also_down || port->flags & PM_PORT_LINKED ? pm_switch_beyond(db, port) : PM_NO_NODE;
}

bool distances_open(struct distances *distances, const struct pm_db *db)
{
	*distances = (struct distances){ calloc((size_t)db->node_count + 1, sizeof(uint32_t)),
					 calloc((size_t)db->node_count + 1, sizeof(uint32_t)) };
	for (uint32_t i = 0; distances->distance && i < db->node_count; i++)
		distances->distance[i] = UNREACHED;
	return distances->distance && distances->queue;
}

uint32_t distances_from(const struct distances *distances, const struct pm_db *db, uint32_t start,
			bool also_down)
{
	uint32_t count = 1;

	distances->queue[0] = start;
	distances->distance[start] = 0;
	for (uint32_t at = 0; at < count; at++) {
		uint32_t here = distances->queue[at];

		PM_FOR_EACH_PORT(port, db, &db->nodes[here]) {
			uint32_t there = next_switch(db, port, also_down);

			if (there == PM_NO_NODE || distances->distance[there] != UNREACHED)
				continue;
			distances->distance[there] = distances->distance[here] + 1;
			distances->queue[count++] = there;
		}
	}
	return count;
}

/* Marks the shortest paths from all other leaves to this one, in one pass towards it. */
static void mark_paths_to(const struct search *search, uint32_t leaf, bool also_down)
{
	const struct pm_db *db = search->db;
	uint32_t *distance = search->distances.distance, *queue = search->distances.queue;
	uint32_t count = distances_from(&search->distances, db, leaf, also_down);

	for (uint32_t at = count; --at;) {
		uint32_t here = queue[at];

		if (!parties_talk(search->party_at[here], search->party_at[leaf]) &&
		    !search->on_path[here])
			continue;
		PM_FOR_EACH_PORT(port, db, &db->nodes[here]) {
			uint32_t there = next_switch(db, port, also_down);

			if (there == PM_NO_NODE || distance[there] != distance[here] - 1)
				continue;
			search->on_path[there] = true;
			use_cable(search->use, db, port, USE_POSSIBLE);
		}
	}
	for (uint32_t at = 0; at < count; at++) {
		distance[queue[at]] = UNREACHED;
		search->on_path[queue[at]] = false;
	}
}

static bool is_any_down(const struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (node->type == PM_NODE_SWITCH && !(port->flags & PM_PORT_LINKED) &&
			    pm_switch_beyond(db, port) != PM_NO_NODE)
				return true;
	return false;
}

bool shortest_paths_use(const struct pm_db *db, const uint32_t *party_at, uint8_t *use)
{
	struct search search = { .db = db,
				 .party_at = party_at,
				 .use = use,
				 .on_path = calloc((size_t)db->node_count + 1, sizeof(bool)) };
	bool has_memory = distances_open(&search.distances, db) && search.on_path,
	     any_down = is_any_down(db);

	/* First the paths with every cable up, and then the detours around those that are down. */
	for (uint32_t node = 0; has_memory && node < db->node_count; node++) {
		if (party_at[node])
			mark_paths_to(&search, node, true);
		if (party_at[node] && any_down)
			mark_paths_to(&search, node, false);
	}
	free(search.on_path);
	free(search.distances.distance);
	free(search.distances.queue);
	return has_memory;
}
