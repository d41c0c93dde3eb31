/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Has the processor fetch what the views of the next rows will read. */
#include "osmperfmgr/health/cables.h"

/* Macros, since gcc drops the calls of a static function that only prefetches. */
#define FETCH(pointer, offset) __builtin_prefetch((const char *)(pointer) + (offset))
#define FETCH_PORT(port) (FETCH(port, 0), FETCH(port, 64), FETCH(port, sizeof(*(port)) - 1))
#define FETCH_CELLS(port) \
	((port)->cells ? (FETCH((port)->cells, 0), FETCH((port)->cells, 64)) : (void)0)

/* A row is four calls on its way, and each follows a pointer that the last has fetched. */
void pm_cables_fetch_ahead(const struct pm_db *db, const struct pm_ranking *ranking, uint32_t row)
{
	const struct pm_ranked *ahead = &ranking->best[row];
	const struct pm_port *near, *far;

	if (row + 4 >= ranking->count)
		return;
	FETCH_PORT(&db->ports[ahead[4].port]);

	near = &db->ports[ahead[3].port];
	FETCH_CELLS(near);
	if (near->peer != PM_NO_NODE)
		FETCH(&db->nodes[near->peer], 0);

	far = pm_port_peer(db, &db->ports[ahead[2].port]);
	if (far)
		FETCH_PORT(far);

	near = &db->ports[ahead[1].port];
	far = pm_port_peer(db, near);
	if (far) {
		FETCH_CELLS(far);
		FETCH(pm_node_name(db, &db->nodes[near->peer]), 0);
	}
}
