/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "hosts.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/links.h"

static const char *host_word(const char *name, size_t *size)
{
	name += strspn(name, " ");
	*size = strcspn(name, " ");
	return name;
}

const char *pm_device_name(const char *name)
{
	size_t size;
	const char *rest = host_word(name, &size) + size;

	return rest + strspn(rest, " ");
}

/* An adapter that its host has not named has the name of its maker, its model or its device. */
bool pm_name_tells_host(const char *name)
{
	static const char *const beginnings[] = { "localhost", "(none)",  "<unknown>", "unknown ",
						  "Mellanox ", "NVIDIA ", "QLogic ",   "Intel ",
						  "ConnectX",  "HCA-",	  "mlx4_",     "mlx5_" };
	size_t size;

	name = host_word(name, &size);
	for (size_t i = 0; i < PM_ARRAY_SIZE(beginnings); i++)
		if (*name == *beginnings[i] && !strncmp(name, beginnings[i], strlen(beginnings[i])))
			return false;
	if (!strncmp(name, "MT", 2) && strspn(name + 2, "0123456789") == size - 2)
		return false;
	return size && !strstr(name, "Mellanox Technologies");
}

static bool same_host(const char *name, const char *other)
{
	size_t size, other_size;

	name = host_word(name, &size);
	other = host_word(other, &other_size);
	return size == other_size && !memcmp(name, other, size);
}

/* From the last node to the first, so that each host's list is in the order of the DB. */
static bool group_by_name(const struct pm_db *db, struct pm_place *places)
{
	uint32_t room = 2 * db->node_count + 1;
	/* 1 + a node's index, by its host's hash. */
	uint32_t *firsts = calloc(room, sizeof(*firsts));

	for (uint32_t i = db->node_count; firsts && i--;) {
		const char *name = pm_node_name(db, &db->nodes[i]);
		size_t size;

		if (db->nodes[i].type != PM_NODE_CA || !pm_name_tells_host(name) ||
		    pm_node_is_internal(db, &db->nodes[i]))
			continue;

		const char *host = host_word(name, &size);
		uint32_t at = (uint32_t)crc32_z(0, (const uint8_t *)host, size) % room;

		while (firsts[at] && !same_host(name, pm_node_name(db, &db->nodes[firsts[at] - 1])))
			at = (at + 1) % room;
		places[i].named = true;
		if (firsts[at]) {
			places[i].next_adapter = firsts[at] - 1;
			places[firsts[at] - 1].host = i;
		}
		firsts[at] = i + 1;
	}
	free(firsts);
	return firsts;
}

/* The switch that the adapter's first cable leads to, or PM_NO_NODE. */
static uint32_t switch_of(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (pm_port_far_end(db, port) && db->nodes[port->peer].type == PM_NODE_SWITCH)
			return port->peer;
	return PM_NO_NODE;
}

static const char *device_of(const struct pm_db *db, uint32_t index)
{
	return pm_device_name(pm_node_name(db, &db->nodes[index]));
}

static bool is_among(const char *device, const char *const *devices, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (!strcmp(devices[i], device))
			return true;
	return false;
}

/*
 * Hosts from one image share a name, and so repeat all their devices. One host may repeat a few:
 * when it boots without an adapter, the next takes that one's name. With only two or three, that
 * shows as one repeat, and an adapter gone that had a sibling. A replaced adapter has no cable.
 */
static bool is_one_host(const struct pm_db *db, const struct pm_place *places, uint32_t first)
{
	const char *devices[MOST_ADAPTERS];
	uint32_t count = 0, repeats = 0, gone = 0;

	for (uint32_t i = first; i != PM_NO_NODE; i = places[i].next_adapter) {
		if (switch_of(db, &db->nodes[i]) == PM_NO_NODE)
			continue;
		if (count == MOST_ADAPTERS)
			return false;
		devices[count] = device_of(db, i);
		repeats += *devices[count] && is_among(devices[count], devices, count);
		gone += db->nodes[i].flags & PM_NODE_ABSENT && db->nodes[i].had_sibling;
		count++;
	}
	return !repeats || 3 * repeats < count || (repeats == 1 && gone);
}

static void settle_host(const struct pm_db *db, struct pm_place *places, uint32_t first)
{
	bool whole = is_one_host(db, places, first);

	for (uint32_t i = first, next; i != PM_NO_NODE; i = next) {
		next = places[i].next_adapter;
		places[i] = whole ? (struct pm_place){ .host = first,
						       .next_adapter = next,
						       .named = true } :
				    (struct pm_place){ .host = i, .next_adapter = PM_NO_NODE };
	}
}

/* The named adapter at the far end, if it has a device name. */
static uint32_t voter_at(const struct pm_db *db, const struct pm_place *places,
			 const struct pm_port *port)
{
	return pm_port_far_end(db, port) && places[port->peer].named && *device_of(db, port->peer) ?
		       port->peer :
		       PM_NO_NODE;
}

/* A switch is a rail if two thirds of its named adapters, and at least two, share a device name. */
static uint32_t find_rail(const struct pm_db *db, const struct pm_place *places,
			  const struct pm_node *node)
{
	uint32_t leader = PM_NO_NODE, lead = 0, votes = 0, voters = 0;

	/* Boyer and Moore's vote finds the only name that can have a majority. */
	PM_FOR_EACH_PORT(port, db, node) {
		uint32_t voter = voter_at(db, places, port);

		if (voter == PM_NO_NODE)
			continue;
		leader = lead ? leader : voter;
		lead = strcmp(device_of(db, leader), device_of(db, voter)) ? lead - 1 : lead + 1;
		voters++;
	}
	PM_FOR_EACH_PORT(port, db, node)
		if (lead && voter_at(db, places, port) != PM_NO_NODE)
			votes += !strcmp(device_of(db, leader), device_of(db, port->peer));
	return votes >= 2 && 3 * votes >= 2 * voters ? leader : PM_NO_NODE;
}

const char *pm_rail_under(const struct pm_db *db, const struct pm_place *places,
			  const struct pm_node *node)
{
	uint32_t leaf = switch_of(db, node);

	return leaf == PM_NO_NODE || places[leaf].rail == PM_NO_NODE ?
		       NULL :
		       device_of(db, places[leaf].rail);
}

bool pm_find_hosts(const struct pm_db *db, struct pm_place *places)
{
	if (!group_by_name(db, places))
		return false;
	for (uint32_t i = 0; i < db->node_count; i++)
		if (places[i].host == i && places[i].next_adapter != PM_NO_NODE)
			settle_host(db, places, i);
	for (uint32_t i = 0; i < db->node_count; i++)
		if (db->nodes[i].type == PM_NODE_SWITCH)
			places[i].rail = find_rail(db, places, &db->nodes[i]);
	for (uint32_t i = 0; i < db->node_count; i++) {
		const char *rail =
			places[i].named ? pm_rail_under(db, places, &db->nodes[i]) : NULL;

		places[i].off_rail = rail && strcmp(rail, device_of(db, i)) != 0;
	}
	return true;
}
