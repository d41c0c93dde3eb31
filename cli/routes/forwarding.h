/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Follows the switches' forwarding tables over the cables of a DB. */
#ifndef CLI_ROUTES_FORWARDING_H
#define CLI_ROUTES_FORWARDING_H

#include "../common/route_source.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/ib/route_tables.h"

/* No route has more, since a directed route has no more. */
#define MOST_HOPS 64

struct forwarding {
	const struct pm_db *db;
	struct pm_route_table *table; /* per node; to be freed. It points into the encoding. */
};

/* False if memory is short. */
bool forwarding_open(struct forwarding *forwarding, const struct pm_db *db,
		     struct route_tables tables);

/* The port by which a switch sends to this LID, or NULL if that has no cable. */
static inline const struct pm_port *forwarding_port(const struct forwarding *forwarding,
						    uint32_t node, uint32_t lid)
{
	const struct pm_route_table *table = &forwarding->table[node];
	const struct pm_port *port =
		lid < table->size ? pm_node_port(forwarding->db, &forwarding->db->nodes[node],
						 table->port_of_lid[lid]) :
				    NULL;

	return port && pm_port_far_end(forwarding->db, port) ? port : NULL;
}

/*
 * The lowest LID above "after" that an adapter's switch sends to this port, or 0. So the tables
 * tell the LIDs of their own time, with all those of an LMC.
 */
uint32_t forwarding_next_lid(const struct forwarding *forwarding, const struct pm_port *port,
			     uint32_t after);

#endif
