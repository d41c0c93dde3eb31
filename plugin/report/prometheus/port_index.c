/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <stdlib.h>

#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/health/view.h"

#include "port_index.h"

static bool belongs(const struct pm_node *node, enum pm_metrics_kind kind)
{
	return (node->type == PM_NODE_SWITCH) == (kind == PM_METRICS_SWITCH);
}

static bool has_series(const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port)
{
	if (!(node->flags & PM_NODE_IGNORED))
		return pm_port_listed(port) || port->peer != PM_NO_NODE;

	struct pm_port_verdict verdict = pm_judge_port(db, node, port);

	return verdict.active || verdict.silenced;
}

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Where two nodes claim one port GUID, the one that is present comes first. */
static int compare_entries(const void *left, const void *right)
{
	const struct pm_indexed_port *a = left, *b = right;

	if (a->guid != b->guid)
		return order(a->guid, b->guid);
	if (a->node == b->node)
		return order(a->number, b->number);
	if ((a->node->flags ^ b->node->flags) & PM_NODE_ABSENT)
		return a->node->flags & PM_NODE_ABSENT ? 1 : -1;
	return order(a->node->guid, b->node->guid);
}

static void drop_duplicate_guids(struct pm_port_index *index)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < index->count; i++) {
		struct pm_indexed_port entry = index->entries[i];
		const struct pm_indexed_port *last = kept ? &index->entries[kept - 1] : NULL;

		entry.first_of_guid = !last || last->guid != entry.guid;
		if (entry.first_of_guid || last->node == entry.node)
			index->entries[kept++] = entry;
	}
	index->count = kept;
}

static void add_ports(struct pm_port_index *index, const struct pm_db *db,
		      const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_port_view view;

		if (!has_series(db, node, port))
			continue;
		pm_port_view(&view, db, node, port);
		index->entries[index->count++] = (struct pm_indexed_port){
			.guid = pm_port_guid(node, port),
			.node = node,
			.known = view.known,
			.number = view.number,
		};
	}
}

bool pm_port_index_fill(struct pm_port_index *index, const struct pm_db *db,
			enum pm_metrics_kind kind)
{
	size_t room = 0;

	*index = (struct pm_port_index){ 0 };
	PM_FOR_EACH_NODE(node, db)
		if (belongs(node, kind))
			room += pm_node_port_count(node);
	if (!room)
		return true;
	index->entries = calloc(room, sizeof(*index->entries));
	if (!index->entries)
		return false;

	PM_FOR_EACH_NODE(node, db)
		if (belongs(node, kind))
			add_ports(index, db, node);
	qsort(index->entries, index->count, sizeof(*index->entries), compare_entries);
	drop_duplicate_guids(index);
	return true;
}
