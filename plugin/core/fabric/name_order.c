/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/name_order.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right, void *context)
{
	const struct pm_db *db = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = strverscmp(pm_node_name(db, &db->nodes[a]), pm_node_name(db, &db->nodes[b]));

	return order ? order : (a > b) - (a < b);
}

uint32_t *pm_nodes_by_name(const struct pm_db *db)
{
	uint32_t *order = calloc(db->node_count + 1, sizeof(*order));

	if (!order)
		return NULL;
	for (uint32_t i = 0; i < db->node_count; i++)
		order[i] = i;
	qsort_r(order, db->node_count, sizeof(*order), by_name, (void *)db);
	return order;
}
