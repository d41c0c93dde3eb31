/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "outage.h"

#include <stdlib.h>

bool pm_outage_open(struct pm_outage *outage, const struct pm_db *db)
{
	*outage = (struct pm_outage){
		.nodes = reallocarray(NULL, db->node_count + 1, sizeof(*outage->nodes)),
		.found = calloc(db->node_count + 1, sizeof(*outage->found)),
	};
	if (outage->nodes && outage->found)
		return true;
	pm_outage_close(outage);
	return false;
}

void pm_outage_close(struct pm_outage *outage)
{
	free(outage->nodes);
	free(outage->found);
	*outage = (struct pm_outage){ 0 };
}

static void add(struct pm_outage *outage, uint32_t index)
{
	if (!outage->found[index])
		outage->nodes[outage->count++] = index;
	outage->found[index] = true;
}

/* Hosts in a rack that loses power may be missed a little before their switch is. */
#define HOSTS_LEAD_S 10

static bool left_with(const struct pm_node *node, const struct pm_node *lost)
{
	if (!(node->flags & PM_NODE_ABSENT))
		return false;
	return node->type == PM_NODE_SWITCH ? node->left_s == lost->left_s :
					      (uint64_t)node->left_s + HOSTS_LEAD_S >= lost->left_s;
}

void pm_outage_gather(struct pm_outage *outage, const struct pm_db *db, const struct pm_node *node)
{
	outage->count = 0;
	add(outage, (uint32_t)(node - db->nodes));
	for (uint32_t i = 0; i < outage->count; i++) {
		const struct pm_node *lost = &db->nodes[outage->nodes[i]];

		if (lost->type != PM_NODE_SWITCH)
			continue;
		PM_FOR_EACH_PORT(port, db, lost)
			if (pm_port_far_end(db, port) && left_with(&db->nodes[port->peer], lost))
				add(outage, port->peer);
	}
}
