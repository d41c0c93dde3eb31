/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "outage.h"

#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/util/hostlist_format.h"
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

static void list_names(char *text, size_t size, const struct pm_db *db,
		       const struct pm_outage *outage, const char **names, bool switches)
{
	uint32_t count = 0;

	for (uint32_t i = 1; i < outage->count; i++) {
		const struct pm_node *node = &db->nodes[outage->nodes[i]];

		if (switches ? node->type == PM_NODE_SWITCH : pm_place(db, node).named)
			names[count++] = pm_node_name(db, node);
	}
	pm_hostlist_compress(text, size, names, count);
}

/* Counts a host at the first of its adapters that was lost. */
static bool stands_for_host(const struct pm_db *db, const struct pm_outage *outage,
			    const struct pm_node *node)
{
	PM_FOR_EACH_ADAPTER(adapter, db, node)
		if (outage->found[adapter - db->nodes])
			return adapter == node && pm_node_is_adapter(db, node);
	return false;
}

struct pm_loss pm_lost_with(const struct pm_db *db, const struct pm_node *node)
{
	struct pm_loss loss = { 0 };
	struct pm_outage outage;

	if (!pm_switch_lost(db, node) || !pm_outage_open(&outage, db))
		return loss;
	pm_outage_gather(&outage, db, node);
	for (uint32_t i = 1; i < outage.count; i++) {
		const struct pm_node *each = &db->nodes[outage.nodes[i]];
		bool is_host = stands_for_host(db, &outage, each);

		loss.switches += each->type == PM_NODE_SWITCH;
		loss.hosts += is_host;
		loss.unnamed += is_host && !pm_place(db, each).named;
		loss.partly += is_host && pm_host_cables(db, each).up;
	}

	const char **names = (const char **)calloc((size_t)outage.count + 1, sizeof(*names));

	if (names) {
		list_names(loss.host_names, sizeof(loss.host_names), db, &outage, names, false);
		list_names(loss.switch_names, sizeof(loss.switch_names), db, &outage, names, true);
	}
	free((void *)names);
	pm_outage_close(&outage);
	return loss;
}
