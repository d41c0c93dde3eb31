/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/snapshot.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "fec_snapshot.h"
#include "snapshot_records.h"

/* The checksum is several times faster on long runs, and a part this large is still in cache. */
#define PART_SIZE ((size_t)1 << 16)

#define MOST_EXTRA_CELLS (PM_MOST_FEC_CELLS + PM_TRAFFIC_COUNTERS)
#define MOST_CELLS (PM_MAX_CELLS + MOST_EXTRA_CELLS)

/* The lists of a live DB lie all over the heap, so each is fetched this many ports early. */
#define AHEAD 16

/* A prime, so that it does not keep to one port number. */
#define SAMPLE_STRIDE 61

struct pm_snapshot {
	size_t size; /* without the checksum */
	uint64_t words[];
};

static size_t names_padding(const struct pm_db *db)
{
	return -db->names_size % 8;
}

/* A walk over all ports. It begins as just its DB. */
struct walk {
	const struct pm_db *db;
	uint32_t next, next_fec;
	const struct pm_port *port;
	/* The format has no arrays for FEC records and carried traffic, so those become cells. */
	uint32_t extra_count;
	struct pm_cell extra[MOST_EXTRA_CELLS];
};

static bool step(struct walk *walk)
{
	const struct pm_db *db = walk->db;
	uint32_t index = walk->next++;

	if (index >= db->port_count)
		return false;
	if (index + AHEAD < db->port_count)
		PM_FETCH_CELLS(db->ports[index + AHEAD].cells);
	walk->port = &db->ports[index];
	walk->extra_count =
		pm_fec_to_cells(pm_fec_next(db, index, &walk->next_fec), walk->port, walk->extra);
	for (uint8_t i = 0; db->carried_traffic && i < PM_TRAFFIC_COUNTERS; i++)
		if (db->carried_traffic[index][i])
			walk->extra[walk->extra_count++] =
				(struct pm_cell){ .value = db->carried_traffic[index][i],
						  .kind = PM_CELL_CARRIED,
						  .id = PM_FIRST_TRAFFIC + i };
	return true;
}

static uint32_t cells_here(const struct walk *walk)
{
	return pm_cells_count(walk->port->cells) + walk->extra_count;
}

/* Of every so many ports. */
static uint32_t count_cells(const struct pm_db *db, uint32_t stride)
{
	uint32_t cells = 0;

	for (struct walk walk = { .db = db }; step(&walk); walk.next += stride - 1)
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
					.silences = node->silences,
					.tick = htole16(node->tick) };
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

struct output {
	FILE *file;
	uint32_t crc;
};

static void put(struct output *out, const void *data, size_t size)
{
	for (size_t at = 0; at < size && !ferror(out->file); at += PART_SIZE) {
		const uint8_t *part = (const uint8_t *)data + at;
		size_t length = PM_MIN(size - at, PART_SIZE);

		out->crc = libdeflate_crc32(out->crc, part, length);
		fwrite(part, 1, length, out->file);
	}
}

static bool put_end(struct output *out)
{
	put(out, &(uint32_t){ htole32(out->crc) }, sizeof(uint32_t));
	return !ferror(out->file);
}

/* NULL if memory is short, or if there are more cells than this. */
static struct pm_snapshot *encode(const struct pm_db *db, size_t room)
{
	size_t rest = sizeof(struct head) + db->node_count * sizeof(struct node_record) +
		      db->port_count * sizeof(struct port_record) + db->names_size +
		      names_padding(db);
	struct pm_snapshot *snapshot =
		malloc(sizeof(*snapshot) + rest + room * sizeof(struct cell_record));
	uint32_t used = 0;

	if (!snapshot)
		return NULL;

	struct head *head = (void *)snapshot->words;
	struct node_record *nodes = (void *)(head + 1);
	struct port_record *ports = (void *)(nodes + db->node_count);
	struct cell_record *cells = (void *)(ports + db->port_count);

	for (struct walk walk = { .db = db }; step(&walk); used += cells_here(&walk)) {
		if (used + cells_here(&walk) > room) {
			free(snapshot);
			return NULL;
		}
		encode_port(ports++, walk.port, used, cells_here(&walk));
		encode_cells(cells + used, &walk);
	}
	encode_head(head, db, used);
	for (uint32_t i = 0; i < db->node_count; i++)
		encode_node(&nodes[i], &db->nodes[i]);
	memset(mempcpy(cells + used, db->names, db->names_size), 0, names_padding(db));
	snapshot->size = rest + used * sizeof(*cells);
	return snapshot;
}

/* Counting all cells would take a third of the time, and a sample nearly always gives enough. */
struct pm_snapshot *pm_snapshot_take(const struct pm_db *db)
{
	size_t likely = (size_t)count_cells(db, SAMPLE_STRIDE) * SAMPLE_STRIDE;
	struct pm_snapshot *snapshot = encode(db, likely + likely / 16 + db->port_count / 4);

	return snapshot ? snapshot : encode(db, count_cells(db, 1));
}

bool pm_snapshot_send(FILE *file, const struct pm_snapshot *snapshot)
{
	struct output out = { .file = file };

	put(&out, snapshot->words, snapshot->size);
	return put_end(&out);
}

/* Records gather here until there is a part's worth. */
struct stream {
	struct output out;
	size_t size;
	uint64_t words[(PART_SIZE + MOST_CELLS * sizeof(struct cell_record)) / sizeof(uint64_t)];
};

/* Where the next record goes, or the next port's cells. */
static void *next(struct stream *stream)
{
	return (uint8_t *)stream->words + stream->size;
}

static void drain(struct stream *stream)
{
	put(&stream->out, stream->words, stream->size);
	stream->size = 0;
}

static void advance(struct stream *stream, size_t size)
{
	stream->size += size;
	if (stream->size >= PART_SIZE)
		drain(stream);
}

bool pm_snapshot_write(FILE *file, const struct pm_db *db)
{
	struct stream *stream = malloc(sizeof(*stream));
	uint32_t used = 0;

	if (!stream)
		return false;
	stream->out = (struct output){ .file = file };
	stream->size = 0;
	encode_head(next(stream), db, count_cells(db, 1));
	advance(stream, sizeof(struct head));
	PM_FOR_EACH_NODE(node, db) {
		encode_node(next(stream), node);
		advance(stream, sizeof(struct node_record));
	}
	for (struct walk walk = { .db = db }; step(&walk); used += cells_here(&walk)) {
		encode_port(next(stream), walk.port, used, cells_here(&walk));
		advance(stream, sizeof(struct port_record));
	}
	for (struct walk walk = { .db = db }; step(&walk);) {
		encode_cells(next(stream), &walk);
		advance(stream, cells_here(&walk) * sizeof(struct cell_record));
	}
	drain(stream);
	put(&stream->out, db->names, db->names_size);
	put(&stream->out, &(uint64_t){ 0 }, names_padding(db));

	bool written = put_end(&stream->out);

	free(stream);
	return written;
}
