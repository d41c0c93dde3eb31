/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cables that carry the traffic between some hosts. */
#ifndef CLI_ROUTES_PATHS_H
#define CLI_ROUTES_PATHS_H

#include "../common/route_source.h"
#include "use.h"

struct paths {
	const struct pm_db *db;
	uint32_t *party_of_port; /* of an adapter's port */
	uint32_t *party_at;	 /* per node: of the adapters on that switch */
	uint8_t *use;		 /* per port, the same at both ends: enum use */
	bool guessed;		 /* shortest paths stand for some routes */
};

/* False if memory is short. paths_free() follows in either case. */
bool paths_open(struct paths *paths, const struct pm_db *db);
void paths_free(struct paths *paths);

/* "chosen" has both ends of some cables, as from pm_select_cables(). Their hosts take part. */
void paths_join(struct paths *paths, const bool *chosen, bool bystanders);

/* Fills "use", which has one per port, for one version of the tables, or for none. */
bool paths_trace(struct paths *paths, struct route_tables tables, uint8_t *use);

#endif
