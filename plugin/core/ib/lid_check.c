/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/lid_check.h"

#include <stdlib.h>

static int by_lid(const void *left, const void *right)
{
	const struct pm_lid_claim *a = left, *b = right;

	return a->lid - b->lid;
}

struct pm_lid_claim *pm_lid_claim_find(const struct pm_lid_claim *claims, uint32_t count,
				       uint16_t lid)
{
	return bsearch(&(struct pm_lid_claim){ .lid = lid }, claims, count, sizeof(*claims),
		       by_lid);
}

void pm_lid_claims_sort(struct pm_lid_claim *claims, uint32_t count)
{
	qsort(claims, count, sizeof(*claims), by_lid);
}

void pm_lid_claims_judge(struct pm_lid_claim *claims, uint32_t count,
			 const struct pm_topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct pm_topology_node *node = &topology->nodes[i];

		for (uint32_t at = node->ports; at < node->ports + node->port_count; at++) {
			const struct pm_topology_port *port = &topology->ports[at];
			struct pm_lid_claim *claim = pm_lid_claim_find(claims, count, port->lid);

			/* Nothing is routed to a new host whose LID is from elsewhere. */
			if (!claim ||
			    (node->type != PM_NODE_SWITCH && port->link.state == PM_LINK_INIT))
				continue;
			if (claim->verdict != PM_LID_MOVED)
				claim->verdict = claim->port_guid == port->guid ? PM_LID_CONFIRMED :
										  PM_LID_MOVED;
		}
	}
}
