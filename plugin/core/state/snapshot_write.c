/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/state/snapshot.h"
#include "silence_snapshot.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fec_snapshot.h"
#include "phy_snapshot.h"
#include "snapshot_records.h"

static size_t names_padding(const struct pm_db *db)
{
	return -db->names_size % 8;
}

/* A walk over all ports. It begins as just its DB. */
struct walk {
	const struct pm_db *db;
	uint32_t next, node;
	const struct pm_port *port;
	/* The format has no arrays for FEC, carried traffic and side tables: those become cells. */
	uint32_t extra_count;
	struct pm_cell extra[PM_MAX_CELLS];
};

static uint32_t cells_here(const struct walk *walk)
{
	return pm_cells_count(walk->port->cells) + walk->extra_count;
}

static bool step(struct walk *walk)
{
	const struct pm_db *db = walk->db;
	uint32_t index = walk->next++;

	if (index >= db->port_count)
		return false;
	walk->port = &db->ports[index];
	walk->extra_count = pm_fec_to_cells(pm_fec_find(db, walk->port), walk->port, walk->extra);
	for (uint8_t i = 0; db->carried_traffic && i < PM_TRAFFIC_COUNTERS; i++)
		if (db->carried_traffic[index][i])
			walk->extra[walk->extra_count++] =
				(struct pm_cell){ .value = db->carried_traffic[index][i],
						  .kind = PM_CELL_CARRIED,
						  .id = PM_FIRST_TRAFFIC + i };
	if (walk->node + 1 < db->node_count && db->nodes[walk->node + 1].ports == index)
		walk->node++;
	if (db->phy.count && cells_here(walk) + PM_MOST_PHY_CELLS <= PM_MAX_CELLS)
		walk->extra_count += pm_phy_to_cells(db, &db->nodes[walk->node], walk->port,
						     walk->extra + walk->extra_count);
	if (db->silences.count && cells_here(walk) < PM_MAX_CELLS)
		walk->extra_count += pm_silences_to_cells(db, &db->nodes[walk->node], walk->port,
							  walk->extra + walk->extra_count,
							  PM_MAX_CELLS - cells_here(walk));
	return true;
}

static uint32_t count_cells(const struct pm_db *db)
{
	uint32_t cells = 0;

	for (struct walk walk = { .db = db }; step(&walk);)
		cells += cells_here(&walk);
	return cells;
}

/* The header and the figures. */
struct head {
	struct header header;
	uint64_t stat[PM_STATS];
};

static void encode_head(struct head *head, const struct pm_db *db, uint32_t cells)
{
	head->header = (struct header){ .version = htole32(PM_SNAPSHOT_VERSION),
					.stat_count = htole32(PM_STATS),
					.node_count = htole32(db->node_count),
					.port_count = htole32(db->port_count),
					.cell_count = htole32(cells),
					.names_size = htole32(db->names_size + names_padding(db)) };
	memcpy(head->header.magic, MAGIC, sizeof(head->header.magic));
	for (uint32_t id = 0; id < PM_STATS; id++)
		head->stat[id] = htole64(db->stat[id]);
}

static void encode_node(struct node_record *record, const struct pm_node *node)
{
	*record = (struct node_record){ .guid = htole64(node->guid),
					.name = htole32(node->name),
					.ports = htole32(node->ports),
					.reset_s = htole32(node->reset_s),
					.left_s = htole32(node->left_s),
					.first_number = node->first_number,
					.last_number = node->last_number,
					.type = node->type,
					.flags = node->flags,
					.capabilities = node->capabilities,
					.unanswered_tries = node->unanswered_tries,
					.tick = htole16(node->tick |
							(node->had_sibling ? HAD_SIBLING : 0)) };
}

static void encode_port(struct port_record *record, const struct pm_port *port, uint32_t first_cell,
			uint32_t cell_count)
{
	*record = (struct port_record){ .read_ms = htole64((uint64_t)port->read_ms),
					.peer = htole32(port->peer),
					.guid_low = htole32(port->guid_low),
					.cells = htole32(first_cell),
					.cell_count = htole16((uint16_t)cell_count),
					.lid = htole16(port->lid),
					.flags = htole16(port->flags & PM_PORT_SAVED_FLAGS),
					.speeds = htole16(port->link.speeds),
					.widths = port->link.widths,
					.state = port->link.state,
					.lanes = port->link.lanes,
					.speed = port->link.speed,
					.peer_number = port->peer_number,
					.sl = port->sl };
	for (uint32_t i = 0; i < PM_TRAFFIC_COUNTERS; i++)
		record->traffic[i] = htole64(port->traffic[i]);
	memcpy(record->rate, port->rate, sizeof(record->rate));
	for (uint32_t i = 0; i < PM_RATES; i++)
		record->rate[i] = htole32(record->rate[i]);
}

static struct cell_record encoded_cell(const struct pm_cell *cell)
{
	return (struct cell_record){ .value = htole64(cell->value),
				     .when = htole32(cell->when),
				     .kind = cell->kind,
				     .id = cell->id };
}

static void encode_cells(struct cell_record *records, const struct walk *walk)
{
	const struct pm_cells *cells = walk->port->cells;

	for (uint32_t i = 0; i < pm_cells_count(cells); i++)
		*records++ = encoded_cell(&cells->cell[i]);
	for (uint32_t i = 0; i < walk->extra_count; i++)
		*records++ = encoded_cell(&walk->extra[i]);
}

size_t pm_snapshot_size(const struct pm_db *db)
{
	return sizeof(struct head) + db->node_count * sizeof(struct node_record) +
	       db->port_count * sizeof(struct port_record) +
	       count_cells(db) * sizeof(struct cell_record) + db->names_size + names_padding(db) +
	       sizeof(uint32_t);
}

void pm_snapshot_encode(void *bytes, const struct pm_db *db)
{
	struct head *head = bytes;
	struct node_record *nodes = (void *)(head + 1);
	struct port_record *ports = (void *)(nodes + db->node_count);
	struct cell_record *cells = (void *)(ports + db->port_count);
	uint32_t used = 0;

	for (uint32_t i = 0; i < db->node_count; i++)
		encode_node(&nodes[i], &db->nodes[i]);
	for (struct walk walk = { .db = db }; step(&walk); used += cells_here(&walk)) {
		encode_port(ports++, walk.port, used, cells_here(&walk));
		encode_cells(cells + used, &walk);
	}
	encode_head(head, db, used);
	memset(mempcpy(cells + used, db->names, db->names_size), 0, names_padding(db));
}

void pm_snapshot_seal(void *bytes, size_t size)
{
	size -= sizeof(uint32_t);

	uint32_t crc = htole32((uint32_t)crc32_z(0, bytes, size));

	memcpy((uint8_t *)bytes + size, &crc, sizeof(crc));
}

bool pm_snapshot_write(FILE *out, const struct pm_db *db)
{
	size_t size = pm_snapshot_size(db);
	void *bytes = malloc(size);

	if (!bytes)
		return false;
	pm_snapshot_encode(bytes, db);
	pm_snapshot_seal(bytes, size);

	bool written = fwrite(bytes, size, 1, out) == 1;

	free(bytes);
	return written;
}
