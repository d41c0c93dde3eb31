/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/links.h"

#include "hosts.h"
#include "tiers.h"

static struct pm_place place_alone(const struct pm_db *db, const struct pm_node *node)
{
	bool is_switch = node->type == PM_NODE_SWITCH;

	return (struct pm_place){ .host = is_switch ? PM_NO_NODE : (uint32_t)(node - db->nodes),
				  .next_adapter = PM_NO_NODE,
				  .tier = is_switch };
}

struct pm_place pm_place(const struct pm_db *db, const struct pm_node *node)
{
	return db->places ? db->places[node - db->nodes] : place_alone(db, node);
}

void pm_cluster_update(struct pm_db *db)
{
	if (db->places)
		return;

	struct pm_place *places = calloc((size_t)db->node_count + 1, sizeof(*places));

	for (uint32_t i = 0; places && i < db->node_count; i++)
		places[i] = place_alone(db, &db->nodes[i]);
	if (places && pm_find_hosts(db, places) && pm_find_tiers(db, places))
		db->places = places;
	else
		free(places);
}

static void count_cable(struct pm_cable_count *count, const struct pm_port *port)
{
	count->expected++;
	count->up += (port->flags & PM_PORT_LINKED) != 0;
}

struct pm_cable_count pm_host_cables(const struct pm_db *db, const struct pm_node *node)
{
	struct pm_cable_count count = { 0 };

	PM_FOR_EACH_ADAPTER(adapter, db, node)
		PM_FOR_EACH_PORT(port, db, adapter)
			if (pm_port_far_end(db, port))
				count_cable(&count, port);
	return count;
}

bool pm_port_is_uplink(const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port)
{
	return node->type == PM_NODE_SWITCH && pm_port_far_end(db, port) &&
	       pm_place(db, &db->nodes[port->peer]).tier > pm_place(db, node).tier;
}

struct pm_cable_count pm_switch_uplinks(const struct pm_db *db, const struct pm_node *node)
{
	struct pm_cable_count count = { 0 };

	PM_FOR_EACH_PORT(port, db, node)
		if (pm_port_is_uplink(db, node, port))
			count_cable(&count, port);
	return count;
}

/* A director's chips are named such as "MF0;core1:CS7500/L01/U1" and "MF0;core1:CS7500/S01/U1". */
static bool in_one_chassis(const char *name, const char *other)
{
	const char *slot = strncmp(name, "MF0;", 4) ? NULL : strchr(name, '/');
	size_t chassis = slot ? (size_t)(slot - name) + 1 : 0;

	return slot && !strncmp(name, other, chassis) &&
	       ((name[chassis] == 'L' && other[chassis] == 'S') ||
		(name[chassis] == 'S' && other[chassis] == 'L'));
}

bool pm_link_is_internal(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port)
{
	const struct pm_node *peer = pm_node_at(db, port->peer);

	return peer && (pm_link_to_internal_node(db, node, port) ||
			in_one_chassis(pm_node_name(db, node), pm_node_name(db, peer)));
}

const struct pm_node *pm_swapped_with(const struct pm_db *db, const struct pm_node *node)
{
	if (!pm_place(db, node).off_rail)
		return NULL;

	const char *rail = pm_rail_under(db, db->places, node);

	PM_FOR_EACH_ADAPTER(other, db, node)
		if (pm_place(db, other).off_rail &&
		    !strcmp(rail, pm_device_name(pm_node_name(db, other))))
			return other;
	return NULL;
}
