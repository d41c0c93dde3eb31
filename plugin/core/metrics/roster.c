/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <stdlib.h>

#include "osmperfmgr/view.h"

#include "roster.h"

static bool belongs(const struct pm_node *node, enum pm_metrics_kind kind)
{
	return !(node->flags & PM_NODE_IGNORED) &&
	       (node->type == PM_NODE_SWITCH) == (kind == PM_METRICS_SWITCH);
}

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Where two nodes claim one port GUID, the one that is present comes first. */
static int compare_entries(const void *left, const void *right)
{
	const struct pm_roster_entry *a = left, *b = right;

	if (a->guid != b->guid)
		return order(a->guid, b->guid);
	if (a->node == b->node)
		return order(a->number, b->number);
	if ((a->node->flags ^ b->node->flags) & PM_NODE_ABSENT)
		return a->node->flags & PM_NODE_ABSENT ? 1 : -1;
	return order(a->node->guid, b->node->guid);
}

static void give_each_guid_to_one_node(struct pm_roster *roster)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < roster->count; i++) {
		struct pm_roster_entry entry = roster->entries[i];
		const struct pm_roster_entry *last = kept ? &roster->entries[kept - 1] : NULL;

		entry.speaks_for_guid = !last || last->guid != entry.guid;
		if (entry.speaks_for_guid || last->node == entry.node)
			roster->entries[kept++] = entry;
	}
	roster->count = kept;
}

static void add_ports(struct pm_roster *roster, const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_port_view view;

		if (!pm_port_listed(port) && port->peer == PM_NO_NODE)
			continue;
		pm_port_view(&view, db, node, port);
		roster->entries[roster->count++] = (struct pm_roster_entry){
			.guid = pm_port_guid(node, port),
			.node = node,
			.known = view.known,
			.number = view.number,
		};
	}
}

bool pm_roster_fill(struct pm_roster *roster, const struct pm_db *db, enum pm_metrics_kind kind)
{
	size_t room = 0;

	*roster = (struct pm_roster){ 0 };
	PM_FOR_EACH_NODE(node, db)
		if (belongs(node, kind))
			room += pm_node_port_count(node);
	if (!room)
		return true;
	roster->entries = calloc(room, sizeof(*roster->entries));
	if (!roster->entries)
		return false;

	PM_FOR_EACH_NODE(node, db)
		if (belongs(node, kind))
			add_ports(roster, db, node);
	qsort(roster->entries, roster->count, sizeof(*roster->entries), compare_entries);
	give_each_guid_to_one_node(roster);
	return true;
}

void pm_roster_free(struct pm_roster *roster)
{
	free(roster->entries);
}
