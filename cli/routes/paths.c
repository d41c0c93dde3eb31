/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "paths.h"

#include "forwarding.h"
#include "shortest.h"

#include <stdlib.h>
#include <string.h>

bool paths_open(struct paths *paths, const struct pm_db *db)
{
	*paths = (struct paths){ .db = db,
				 .party_of_port =
					 calloc((size_t)db->port_count + 1, sizeof(uint32_t)),
				 .party_at = calloc((size_t)db->node_count + 1, sizeof(uint32_t)),
				 .use = calloc((size_t)db->port_count + 1, 1) };
	return paths->party_of_port && paths->party_at && paths->use;
}

void paths_free(struct paths *paths)
{
	free(paths->party_of_port);
	free(paths->party_at);
	free(paths->use);
	*paths = (struct paths){ 0 };
}

void paths_join(struct paths *paths, const bool *chosen, bool bystanders)
{
	const struct pm_db *db = paths->db;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			uint32_t *party = &paths->party_of_port[port - db->ports];
			uint32_t leaf = pm_switch_beyond(db, port);

			if (!chosen[port - db->ports] || *party || !pm_node_is_adapter(db, node))
				continue;
			*party = bystanders ? BYSTANDERS : 1 + pm_place(db, node).host;
			if (leaf != PM_NO_NODE)
				paths->party_at[leaf] =
					parties_together(paths->party_at[leaf], *party);
		}
	}
}

struct tracer {
	struct forwarding forwarding;
	const uint32_t *party_at;
	uint32_t *leaves, leaf_count;
	uint32_t *passed; /* per node: the last LID that was followed through it */
	uint8_t *use;
};

/* Routes to one LID merge, so each switch is left once. False if one does not arrive. */
static bool trace_to(const struct tracer *tracer, const struct pm_port *target, uint32_t party,
		     uint32_t lid, enum use how)
{
	const struct pm_db *db = tracer->forwarding.db;
	bool arrived = true;

	for (uint32_t i = 0; i < tracer->leaf_count; i++) {
		uint32_t here = tracer->leaves[i];

		/* A switch with no table was not there. */
		if (!parties_talk(tracer->party_at[here], party) ||
		    !tracer->forwarding.table[here].size)
			continue;
		while (here != target->peer && here != PM_NO_NODE && tracer->passed[here] != lid) {
			const struct pm_port *port =
				forwarding_port(&tracer->forwarding, here, lid);

			tracer->passed[here] = lid;
			here = port ? pm_switch_beyond(db, port) : PM_NO_NODE;
			if (here != PM_NO_NODE)
				use_cable(tracer->use, db, port, how);
		}
		arrived &= here != PM_NO_NODE;
	}
	return arrived;
}

/* Returns false if the tables do not fit the cabling, which is that of a later time. */
static bool trace_all(struct tracer *tracer, const struct paths *paths)
{
	const struct pm_db *db = paths->db;
	bool arrived = true;

	for (uint32_t node = 0; node < db->node_count; node++)
		if (paths->party_at[node])
			tracer->leaves[tracer->leaf_count++] = node;
	for (uint32_t i = 0; i < db->port_count; i++) {
		enum use how = USE_CERTAIN;

		for (uint32_t lid = 0;
		     paths->party_of_port[i] &&
		     (lid = forwarding_next_lid(&tracer->forwarding, &db->ports[i], lid));
		     how = USE_POSSIBLE)
			arrived &=
				trace_to(tracer, &db->ports[i], paths->party_of_port[i], lid, how);
	}
	return arrived;
}

bool paths_trace(struct paths *paths, struct route_tables tables, uint8_t *use)
{
	const struct pm_db *db = paths->db;
	struct tracer tracer = { .party_at = paths->party_at,
				 .leaves = calloc((size_t)db->node_count + 1, sizeof(uint32_t)),
				 .passed = calloc((size_t)db->node_count + 1, sizeof(uint32_t)),
				 .use = use };
	bool has_memory =
		forwarding_open(&tracer.forwarding, db, tables) && tracer.leaves && tracer.passed;

	memset(use, USE_NONE, db->port_count);
	if (has_memory && (!tables.bytes || !trace_all(&tracer, paths))) {
		memset(use, USE_NONE, db->port_count);
		paths->guessed = true;
		has_memory = shortest_paths_use(db, paths->party_at, use);
	}
	for (uint32_t i = 0; i < db->port_count; i++)
		if (paths->party_of_port[i])
			use_cable(use, db, &db->ports[i], USE_CERTAIN);
	free(tracer.forwarding.table);
	free(tracer.leaves);
	free(tracer.passed);
	return has_memory;
}
