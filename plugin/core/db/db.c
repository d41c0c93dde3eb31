/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/db.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "osmperfmgr/db/fec.h"

struct pm_db *pm_db_allocate(uint32_t node_count, uint32_t port_count, uint32_t names_size)
{
	struct pm_db *db = calloc(1, sizeof(*db));

	if (!db)
		return NULL;
	/* One more of each, so that an empty DB has arrays too. */
	db->nodes = calloc((size_t)node_count + 1, sizeof(*db->nodes));
	db->ports = calloc((size_t)port_count + 1, sizeof(*db->ports));
	db->names = calloc((size_t)names_size + 1, 1);
	if (!db->nodes || !db->ports || !db->names) {
		pm_db_destroy(db);
		return NULL;
	}
	db->node_count = node_count;
	db->port_count = port_count;
	db->names_size = names_size;
	return db;
}

struct pm_db *pm_db_create(void)
{
	struct pm_db *db = pm_db_allocate(0, 0, 0);

	if (db) {
		db->stat[PM_STAT_EDITION] = PM_EDITION;
		db->stat[PM_STAT_VERSION] = pm_version_number(PACKAGE_VERSION);
	}
	return db;
}

/* NULL for no bytes. */
static void *duplicate(const void *bytes, size_t size, bool *failed)
{
	void *copy = bytes && size ? malloc(size) : NULL;

	*failed |= bytes && size && !copy;
	return copy ? memcpy(copy, bytes, size) : NULL;
}

struct pm_db *pm_db_copy(const struct pm_db *db)
{
	struct pm_db *copy = pm_db_allocate(db->node_count, db->port_count, db->names_size);

	if (!copy)
		return NULL;

	bool failed = !pm_side_append_all(&copy->silences, &db->silences) ||
		      !pm_side_append_all(&copy->phy, &db->phy);

	copy->carried_traffic =
		duplicate(db->carried_traffic,
			  ((size_t)db->port_count + 1) * sizeof(*db->carried_traffic), &failed);
	copy->fec = duplicate(db->fec, db->fec_count * sizeof(*db->fec), &failed);
	copy->fec_count = copy->fec_room = db->fec_count;
	copy->has_topology = db->has_topology;
	copy->of_span = db->of_span;
	memcpy(copy->median_ber, db->median_ber, sizeof(db->median_ber));
	memcpy(copy->stat, db->stat, sizeof(db->stat));
	memcpy(copy->nodes, db->nodes, db->node_count * sizeof(*db->nodes));
	memcpy(copy->names, db->names, db->names_size);
	for (uint32_t i = 0; i < db->port_count && !failed; i++) {
		copy->ports[i] = db->ports[i];
		failed = !pm_cells_copy(&copy->ports[i].cells, db->ports[i].cells);
	}
	if (!failed)
		return copy;
	pm_db_destroy(copy);
	return NULL;
}

void pm_db_destroy(struct pm_db *db)
{
	while (db) {
		struct pm_db *inherited = db->inherited;

		for (uint32_t i = 0; i < db->port_count; i++)
			free(db->ports[i].cells);
		free(db->nodes);
		free(db->ports);
		free(db->names);
		free(db->carried_traffic);
		free(db->fec);
		free(db->places);
		pm_side_free(&db->silences);
		pm_side_free(&db->phy);
		free(db);
		db = inherited;
	}
}

static int compare_guid(const void *guid, const void *node)
{
	uint64_t a = *(const uint64_t *)guid, b = ((const struct pm_node *)node)->guid;

	return (a > b) - (a < b);
}

struct pm_node *pm_db_find(const struct pm_db *db, uint64_t guid)
{
	return bsearch(&guid, db->nodes, db->node_count, sizeof(*db->nodes), compare_guid);
}

/* A port's GUID nearly always shares its upper half with the node's, so that half needs no room. */
uint64_t pm_port_guid(const struct pm_node *node, const struct pm_port *port)
{
	return node->guid ^
	       (pm_cells_get(port->cells, PM_CELL_GUID_HIGH, 0) << 32 | port->guid_low);
}

void pm_port_set_guid(const struct pm_node *node, struct pm_port *port, uint64_t guid)
{
	port->guid_low = (uint32_t)(node->guid ^ guid);
	pm_cells_set(&port->cells, PM_CELL_GUID_HIGH, 0, (node->guid ^ guid) >> 32);
}

void pm_db_drop_places(struct pm_db *db)
{
	free(db->places);
	db->places = NULL;
}

void pm_port_set_peer(struct pm_db *db, struct pm_port *port, uint32_t peer, uint8_t number)
{
	if (port->peer == peer && port->peer_number == number)
		return;
	port->peer = peer;
	port->peer_number = number;
	pm_db_drop_places(db);
}

void pm_db_mark_shared_names(struct pm_db *db)
{
	uint32_t room = 2 * db->node_count + 1;
	uint32_t *table = calloc(room, sizeof(*table)); /* 1 + a node's index, by its name's hash */

	PM_FOR_EACH_NODE(node, db) {
		const char *name = pm_node_name(db, node);
		uint32_t at = (uint32_t)crc32_z(0, (const uint8_t *)name, strlen(name)) % room;

		node->flags &= ~PM_NODE_NAME_SHARED;
		if (!table || !name[strspn(name, " ")]) {
			node->flags |= PM_NODE_NAME_SHARED;
			continue;
		}
		while (table[at] && strcmp(name, pm_node_name(db, &db->nodes[table[at] - 1])) != 0)
			at = (at + 1) % room;
		if (table[at]) {
			node->flags |= PM_NODE_NAME_SHARED;
			db->nodes[table[at] - 1].flags |= PM_NODE_NAME_SHARED;
		}
		table[at] = (uint32_t)(node - db->nodes) + 1;
	}
	free(table);
}

size_t pm_db_bytes(const struct pm_db *db)
{
	size_t bytes = db->node_count * sizeof(*db->nodes) + db->port_count * sizeof(*db->ports) +
		       db->names_size + db->fec_room * sizeof(*db->fec) +
		       (size_t)db->silences.room * db->silences.row_size +
		       (size_t)db->phy.room * db->phy.row_size;

	if (db->carried_traffic)
		bytes += db->port_count * sizeof(*db->carried_traffic);
	for (uint32_t i = 0; i < db->port_count; i++)
		bytes += pm_cells_bytes(db->ports[i].cells);
	return bytes;
}
