/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "node_index.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "osmperfmgr/fabric/selection.h"

#include "plan.h"

/* The whole name, the short one with and without its domain, and the latter with node_part(). */
#define NAMES_PER_NODE 4

static int order_names(const struct node_name *a, const struct node_name *b, bool with_case)
{
	int order = strcasecmp(a->text, b->text);

	if (!order)
		order = a->is_short - b->is_short;
	return order || !with_case ? order : strcmp(a->text, b->text);
}

static int by_name(const void *left, const void *right)
{
	const struct node_name *a = left, *b = right;
	int order = order_names(a, b, true);

	return order ? order : (a->node > b->node) - (a->node < b->node);
}

static int by_guid(const void *left, const void *right)
{
	const struct port_guid *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

static bool add_name(struct node_index *index, uint32_t node, const char *text, size_t size,
		     bool is_short)
{
	char *copy = size ? strndup(text, size) : NULL;

	if (copy)
		index->names[index->name_count++] = (struct node_name){ copy, node, is_short };
	return copy || !size;
}

const char *node_part(const char *name)
{
	struct pm_short_name host = pm_short_name(name);
	const char *rest = host.text + host.size;

	if (*rest == ':')
		rest = strchrnul(rest, '/');
	return rest + (*rest != '\0');
}

/* "gpu01 mlx5_0" for "gpu01.example.org mlx5_0", and "ib1 L01/U2" for "MF0;ib1:MCS8500/L01/U2". */
static bool add_name_with_part(struct node_index *index, uint32_t node, const char *whole)
{
	struct pm_short_name host = pm_short_name(whole);
	const char *part = node_part(whole);

	if (!*part || (host.text == whole && host.host_size == host.size))
		return true;

	struct pm_short_text name = pm_short_text("%.*s %s", (int)host.host_size, host.text, part);

	return add_name(index, node, name.text, strlen(name.text), true);
}

static bool add_node(struct node_index *index, const struct pm_node *node)
{
	const struct pm_db *db = index->db;
	struct pm_short_text whole = plan_tidy(pm_node_name(db, node));
	struct pm_short_name host = pm_short_name(whole.text);
	uint32_t number = (uint32_t)(node - db->nodes);

	PM_FOR_EACH_PORT(port, db, node)
		if (port->flags & PM_PORT_LINKED && pm_port_guid(node, port) != node->guid)
			index->guids[index->guid_count++] =
				(struct port_guid){ pm_port_guid(node, port), number };
	return add_name(index, number, whole.text, strlen(whole.text), false) &&
	       add_name_with_part(index, number, whole.text) &&
	       add_name(index, number, host.text, host.size, true) &&
	       (host.host_size == host.size ||
		add_name(index, number, host.text, host.host_size, true));
}

bool node_index_open(struct node_index *index, const struct pm_db *db)
{
	*index = (struct node_index){
		.db = db,
		.names = calloc((size_t)db->node_count * NAMES_PER_NODE + 1, sizeof(*index->names)),
		.guids = calloc((size_t)db->port_count + 1, sizeof(*index->guids)),
	};
	if (!index->names || !index->guids)
		return false;
	PM_FOR_EACH_NODE(node, db)
		if (!(node->flags & PM_NODE_ABSENT) && !add_node(index, node))
			return false;
	qsort(index->names, index->name_count, sizeof(*index->names), by_name);
	qsort(index->guids, index->guid_count, sizeof(*index->guids), by_guid);
	return true;
}

void node_index_close(struct node_index *index)
{
	for (uint32_t i = 0; i < index->name_count; i++)
		free(index->names[i].text);
	free(index->names);
	free(index->guids);
}

/* A binary search for the first name that is not before the key, or for the first after it. */
static uint32_t search(const struct node_index *index, const struct node_name *key, bool with_case,
		       bool after)
{
	uint32_t low = 0, high = index->name_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (order_names(&index->names[middle], key, with_case) < (after ? 1 : 0))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t node_index_by_name(const struct node_index *index, const char *name,
			    const struct node_name **first)
{
	for (uint32_t try = 0; try < 4; try++) {
		const struct node_name key = { .text = (char *)name, .is_short = try % 2 };
		bool with_case = try < 2;
		uint32_t start = search(index, &key, with_case, false);

		*first = &index->names[start];
		if (start < index->name_count && !order_names(*first, &key, with_case))
			return search(index, &key, with_case, true) - start;
	}
	return 0;
}

uint32_t node_index_by_guid(const struct node_index *index, uint64_t guid)
{
	const struct pm_node *node = pm_db_find(index->db, guid);

	return node && !(node->flags & PM_NODE_ABSENT) ? (uint32_t)(node - index->db->nodes) :
							 PM_NO_NODE;
}

uint32_t node_index_by_port_guid(const struct node_index *index, uint64_t guid)
{
	const struct port_guid *found = bsearch(&(struct port_guid){ .guid = guid }, index->guids,
						index->guid_count, sizeof(*found), by_guid);

	return found ? found->node : PM_NO_NODE;
}

bool node_answers_to(const struct pm_db *db, uint32_t node, const char *name)
{
	const char *raw = pm_node_name(db, &db->nodes[node]);

	if (!strcasecmp(raw, name))
		return true;

	struct pm_short_text whole = plan_tidy(raw);
	struct pm_short_name host = pm_short_name(whole.text);
	size_t size = strlen(name);

	return !strcasecmp(whole.text, name) || ((size == host.size || size == host.host_size) &&
						 !strncasecmp(host.text, name, size));
}
