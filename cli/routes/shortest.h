/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Shortest paths between switches, for where the routes are unknown. */
#ifndef CLI_ROUTES_SHORTEST_H
#define CLI_ROUTES_SHORTEST_H

#include "use.h"

#define UNREACHED UINT32_MAX

/* Each array is by node. "distance" starts as all UNREACHED. */
struct distances {
	uint32_t *distance, *queue;
};

/* False if memory is short. Free both arrays in either case. */
bool distances_open(struct distances *distances, const struct pm_db *db);

/* Leaves the switches in the queue, nearest first, and returns how many. */
uint32_t distances_from(const struct distances *distances, const struct pm_db *db, uint32_t start,
			bool also_down);

/*
 * Marks each cable on a shortest path between two switches whose parties talk. A cable that is down
 * counts if it would be on one. False if memory is short.
 */
bool shortest_paths_use(const struct pm_db *db, const uint32_t *party_at, uint8_t *use);

#endif
