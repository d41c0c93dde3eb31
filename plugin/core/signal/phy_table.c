/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/phy_table.h"

#include <stdlib.h>

static int by_place(const void *left, const void *right)
{
	const struct pm_phy *a = left, *b = right;

	if (a->row.guid != b->row.guid)
		return a->row.guid < b->row.guid ? -1 : 1;
	return a->number - b->number;
}

struct pm_phy *pm_phy_find(const struct pm_db *db, uint64_t guid, uint8_t number)
{
	if (!db->phy.count)
		return NULL;
	return bsearch(&(struct pm_phy){ .row.guid = guid, .number = number }, db->phy.rows,
		       db->phy.count, sizeof(struct pm_phy), by_place);
}

struct pm_phy *pm_port_phy(const struct pm_db *db, const struct pm_node *node,
			   const struct pm_port *port)
{
	uint8_t number = pm_port_number(db, node, port);

	return number == PM_WHOLE_SWITCH ? NULL : pm_phy_find(db, node->guid, number);
}

struct pm_phy pm_phy_blank(uint64_t guid, uint8_t number)
{
	struct pm_phy phy = { .row.guid = guid, .number = number };

	pm_module_drop_figures(&phy.module);
	return phy;
}

/* The table has no spare room, since it is about as large as the ports themselves. */
bool pm_phy_merge(struct pm_db *db, const struct pm_side_table *more)
{
	const struct pm_phy *theirs = more->rows;
	uint32_t ours = db->phy.count, count = ours;

	for (uint32_t i = 0; i < more->count; i++)
		count += !pm_phy_find(db, theirs[i].row.guid, theirs[i].number);
	if (count == ours)
		return true;

	struct pm_phy *rows = reallocarray(db->phy.rows, count, sizeof(*rows));

	if (!rows)
		return false;
	db->phy = (struct pm_side_table){ rows, count, count, sizeof(*rows) };
	for (uint32_t left = more->count; left;) {
		int order = ours ? by_place(&rows[ours - 1], &theirs[left - 1]) : -1;

		rows[--count] = order < 0 ? theirs[left - 1] : rows[--ours];
		left -= order <= 0;
	}
	return true;
}

int16_t pm_weakest_lane(const struct pm_light *light, uint32_t lanes)
{
	int16_t weakest = light->lane[0];

	for (uint32_t lane = 1; lane < lanes; lane++)
		if (light->lane[lane] != PM_NO_FIGURE && light->lane[lane] < weakest)
			weakest = light->lane[lane];
	return weakest;
}
