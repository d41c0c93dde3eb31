/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "reach.h"

#include "osmperfmgr/fabric/cluster.h"

#include <stdlib.h>

static uint32_t first_of(uint32_t *part, uint32_t node)
{
	for (; part[node] != node; node = part[node])
		part[node] = part[part[node]];
	return node;
}

uint32_t *reach_parts(const struct pm_db *db, const bool *usable)
{
	uint32_t *part = calloc((size_t)db->node_count + 1, sizeof(*part));

	if (!part)
		return NULL;
	for (uint32_t i = 0; i < db->node_count; i++)
		part[i] = i;
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (node->type != PM_NODE_SWITCH || !usable[port - db->ports] ||
			    pm_switch_beyond(db, port) == PM_NO_NODE ||
			    !usable[pm_port_peer(db, port) - db->ports])
				continue;

			uint32_t near = first_of(part, (uint32_t)(node - db->nodes)),
				 far = first_of(part, port->peer);

			part[PM_MAX(near, far)] = PM_MIN(near, far);
		}
	}
	for (uint32_t i = 0; i < db->node_count; i++)
		part[i] = first_of(part, i);
	return part;
}
