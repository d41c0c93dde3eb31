/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/snapshot.h"

#include <endian.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "fec_snapshot.h"
#include "osmperfmgr/db/ber.h"
#include "osmperfmgr/util/text.h"

#define MAGIC "OSMPERF\n"

/* Times and periods above this are damage, and would overflow in arithmetic. */
#define LATEST_MS (UINT64_C(1) << 46)
#define MOST_STATS 1024

/* Every field is little-endian and naturally aligned, and no record has padding. */
struct header {
	char magic[8];
	uint32_t version;
	uint32_t stat_count, node_count, port_count, cell_count, names_size;
};

struct node_record {
	uint64_t guid;
	uint32_t name, ports, reset_s, left_s;
	uint8_t first_number, last_number, type, flags, capabilities, silences;
	uint16_t tick;
};

struct port_record {
	uint64_t traffic[PM_TRAFFIC_COUNTERS];
	uint64_t read_ms;
	uint32_t rate[PM_RATES];
	uint32_t peer, guid_low, cells;
	uint16_t cell_count, lid, flags, speeds;
	uint8_t widths, state, lanes, speed, peer_number, sl;
	uint8_t reserved[2];
};

struct cell_record {
	uint64_t value;
	uint32_t when;
	uint8_t kind, id;
	uint8_t reserved[2];
};

_Static_assert(sizeof(struct header) == 32 && sizeof(struct node_record) == 32 &&
		       sizeof(struct port_record) == 120 && sizeof(struct cell_record) == 16,
	       "records are part of the state format");

/* Records pass through a buffer, because the checksum is several times faster on long runs. */
struct stream {
	FILE *file;
	uint32_t crc;
	size_t at, end, summed;
	uint8_t buffer[1 << 16];
};

static struct stream *open_stream(FILE *file)
{
	struct stream *stream = malloc(sizeof(*stream));

	if (stream) {
		stream->file = file;
		stream->crc = 0;
		stream->at = stream->end = stream->summed = 0;
	}
	return stream;
}

/* The checksum of all that has been put or got so far. */
static uint32_t checksum(struct stream *stream)
{
	stream->crc = libdeflate_crc32(stream->crc, stream->buffer + stream->summed,
				       stream->at - stream->summed);
	stream->summed = stream->at;
	return stream->crc;
}

static void drain(struct stream *stream)
{
	checksum(stream);
	if (!ferror(stream->file))
		fwrite(stream->buffer, 1, stream->at, stream->file);
	stream->at = stream->summed = 0;
}

static void put_in_parts(struct stream *stream, const void *data, size_t size)
{
	for (const uint8_t *from = data; size;) {
		size_t part = PM_MIN(size, sizeof(stream->buffer) - stream->at);

		memcpy(stream->buffer + stream->at, from, part);
		stream->at += part;
		from += part;
		size -= part;
		if (stream->at == sizeof(stream->buffer))
			drain(stream);
	}
}

/* In line, where the size is constant, a record takes a few moves. */
static inline void put(struct stream *stream, const void *data, size_t size)
{
	if (size < sizeof(stream->buffer) - stream->at) {
		memcpy(stream->buffer + stream->at, data, size);
		stream->at += size;
	} else {
		put_in_parts(stream, data, size);
	}
}

static bool get_in_parts(struct stream *stream, void *data, size_t size)
{
	for (uint8_t *to = data; size;) {
		if (stream->at == stream->end) {
			checksum(stream);
			stream->at = stream->summed = 0;
			stream->end =
				fread(stream->buffer, 1, sizeof(stream->buffer), stream->file);
			if (!stream->end)
				return false;
		}

		size_t part = PM_MIN(size, stream->end - stream->at);

		memcpy(to, stream->buffer + stream->at, part);
		stream->at += part;
		to += part;
		size -= part;
	}
	return true;
}

static inline bool get(struct stream *stream, void *data, size_t size)
{
	if (size > stream->end - stream->at)
		return get_in_parts(stream, data, size);
	memcpy(data, stream->buffer + stream->at, size);
	stream->at += size;
	return true;
}

static void put_node(struct stream *stream, const struct pm_node *node)
{
	struct node_record record = { .guid = htole64(node->guid),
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

	put(stream, &record, sizeof(record));
}

/* The format has no array of carried traffic counts, so they are written as cells. */
static uint32_t cells_of(const struct pm_db *db, uint32_t index)
{
	struct pm_cell fec[PM_MOST_FEC_CELLS];
	uint32_t count = pm_cells_count(db->ports[index].cells) +
			 pm_fec_to_cells(db, &db->ports[index], fec);

	for (uint32_t i = 0; db->carried_traffic && i < PM_TRAFFIC_COUNTERS; i++)
		count += db->carried_traffic[index][i] != 0;
	return count;
}

static void put_port(struct stream *stream, const struct pm_port *port, uint32_t first_cell,
		     uint32_t cell_count)
{
	struct port_record record = { .read_ms = htole64((uint64_t)port->read_ms),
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
		record.traffic[i] = htole64(port->traffic[i]);
	memcpy(record.rate, port->rate, sizeof(record.rate));
	for (uint32_t i = 0; i < PM_RATES; i++)
		record.rate[i] = htole32(record.rate[i]);
	put(stream, &record, sizeof(record));
}

static void put_cell(struct stream *stream, const struct pm_cell *cell)
{
	/* A struct cell_record, in two words: the processor is slow to copy one made of parts. */
	uint64_t rest = cell->when | (uint64_t)cell->kind << 32 | (uint64_t)cell->id << 40;

	put(stream, &(uint64_t){ htole64(cell->value) }, sizeof(uint64_t));
	put(stream, &(uint64_t){ htole64(rest) }, sizeof(uint64_t));
}

static void put_cells(struct stream *stream, const struct pm_db *db, uint32_t index)
{
	const struct pm_cells *cells = db->ports[index].cells;
	struct pm_cell fec[PM_MOST_FEC_CELLS];
	uint32_t fec_cells = pm_fec_to_cells(db, &db->ports[index], fec);

	for (uint32_t i = 0; i < pm_cells_count(cells); i++)
		put_cell(stream, &cells->cell[i]);
	for (uint32_t i = 0; i < fec_cells; i++)
		put_cell(stream, &fec[i]);
	for (uint8_t i = 0; db->carried_traffic && i < PM_TRAFFIC_COUNTERS; i++)
		if (db->carried_traffic[index][i])
			put_cell(stream, &(struct pm_cell){ .value = db->carried_traffic[index][i],
							    .kind = PM_CELL_CARRIED,
							    .id = PM_FIRST_TRAFFIC + i });
}

bool pm_snapshot_write(FILE *out, const struct pm_db *db)
{
	struct stream *stream = open_stream(out);
	uint32_t cells = 0, padding = -db->names_size % 8;

	if (!stream)
		return false;
	for (uint32_t i = 0; i < db->port_count; i++)
		cells += cells_of(db, i);

	struct header header = { .version = htole32(PM_SNAPSHOT_VERSION),
				 .stat_count = htole32(PM_STATS),
				 .node_count = htole32(db->node_count),
				 .port_count = htole32(db->port_count),
				 .cell_count = htole32(cells),
				 .names_size = htole32(db->names_size + padding) };

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	put(stream, &header, sizeof(header));
	for (uint32_t id = 0; id < PM_STATS; id++)
		put(stream, &(uint64_t){ htole64(db->stat[id]) }, sizeof(uint64_t));
	PM_FOR_EACH_NODE(node, db)
		put_node(stream, node);
	cells = 0;
	for (uint32_t i = 0; i < db->port_count; i++) {
		uint32_t count = cells_of(db, i);

		put_port(stream, &db->ports[i], cells, count);
		cells += count;
	}
	for (uint32_t i = 0; i < db->port_count; i++)
		put_cells(stream, db, i);
	put(stream, db->names, db->names_size);
	put(stream, &(uint64_t){ 0 }, padding);
	put(stream, &(uint32_t){ htole32(checksum(stream)) }, sizeof(uint32_t));
	drain(stream);
	free(stream);
	return !ferror(out);
}

/* The readers return what is wrong, or NULL. */
static const char truncated[] = "it is truncated";
static const char no_memory[] = "out of memory";

static const char *get_stats(struct stream *stream, struct pm_db *db, uint32_t count)
{
	for (uint32_t id = 0; id < count; id++) {
		uint64_t value;

		if (!get(stream, &value, sizeof(value)))
			return truncated;
		if (id >= PM_STATS)
			continue;
		db->stat[id] = le64toh(value);
		if (pm_stats[id].type >= PM_AS_TIME && db->stat[id] > LATEST_MS)
			return "it is corrupt: a figure is out of range";
	}
	return NULL;
}

static const char *get_nodes(struct stream *stream, struct pm_db *db)
{
	static const char wrong[] = "it is corrupt: the nodes are out of order or out of range";
	uint32_t ports = 0;

	PM_FOR_EACH_NODE(node, db) {
		struct node_record record;

		if (!get(stream, &record, sizeof(record)))
			return truncated;
		*node = (struct pm_node){ .guid = le64toh(record.guid),
					  .name = le32toh(record.name),
					  .ports = le32toh(record.ports),
					  .reset_s = le32toh(record.reset_s),
					  .left_s = le32toh(record.left_s),
					  .first_number = record.first_number,
					  .last_number = record.last_number,
					  .type = record.type,
					  .flags = record.flags,
					  .capabilities = record.capabilities,
					  .silences = record.silences,
					  .tick = le16toh(record.tick) };
		if ((node != db->nodes && node[-1].guid >= node->guid) ||
		    le32toh(record.ports) != ports || node->first_number > node->last_number ||
		    node->name >= db->names_size)
			return wrong;
		ports += pm_node_port_count(node);
	}
	return ports == db->port_count ? NULL : wrong;
}

static const char *get_ports(struct stream *stream, struct pm_db *db, uint32_t cell_count,
			     uint16_t *counts)
{
	static const char wrong[] = "it is corrupt: a port is out of range";
	uint32_t cells = 0;

	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		struct port_record record;

		if (!get(stream, &record, sizeof(record)))
			return truncated;
		for (uint32_t i = 0; i < PM_TRAFFIC_COUNTERS; i++)
			port->traffic[i] = le64toh(record.traffic[i]);
		for (uint32_t i = 0; i < PM_RATES; i++)
			record.rate[i] = le32toh(record.rate[i]);
		memcpy(port->rate, record.rate, sizeof(port->rate));
		port->read_ms = (int64_t)le64toh(record.read_ms);
		port->peer = le32toh(record.peer);
		port->guid_low = le32toh(record.guid_low);
		port->lid = le16toh(record.lid);
		port->flags = le16toh(record.flags) & PM_PORT_SAVED_FLAGS;
		port->link = (struct pm_link){ le16toh(record.speeds), record.widths, record.state,
					       record.lanes, record.speed };
		port->peer_number = record.peer_number;
		port->sl = record.sl;

		uint32_t count = le16toh(record.cell_count);

		if ((port->peer >= db->node_count && port->peer != PM_NO_NODE) ||
		    (port->flags & PM_PORT_LINKED && port->peer == PM_NO_NODE) ||
		    (uint64_t)port->read_ms > LATEST_MS || le32toh(record.cells) != cells ||
		    count > PM_MAX_CELLS || count > cell_count - cells)
			return wrong;
		*counts++ = (uint16_t)count;
		cells += count;
	}
	return cells == cell_count ? NULL : wrong;
}

/* A list may end up shorter than it was read, since its FEC cells become a record. */
static const char *get_cells(struct stream *stream, struct pm_db *db, const uint16_t *counts)
{
	void *next = db->cell_block;

	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_cells *list = next;

		if (!counts[i])
			continue;
		list->count = counts[i];
		for (uint32_t at = 0; at < counts[i]; at++) {
			struct cell_record record;

			if (!get(stream, &record, sizeof(record)))
				return truncated;
			list->cell[at] =
				(struct pm_cell){ le64toh(record.value), le32toh(record.when),
						  record.kind, record.id };
		}
		if (!pm_fec_from_cells(db, &db->ports[i], list))
			return no_memory;
		db->ports[i].cells = pm_cells_settle(&next);
	}
	pm_fec_trim(db);
	pm_db_find_median_bers(db);
	return NULL;
}

static const char *get_ports_and_cells(struct stream *stream, struct pm_db *db, uint32_t cell_count)
{
	uint16_t *counts = calloc((size_t)db->port_count + 1, sizeof(*counts));
	const char *fault = counts ? get_ports(stream, db, cell_count, counts) : no_memory;

	if (!fault) {
		db->cell_block = pm_cells_block(PM_MIN(db->port_count, cell_count), cell_count);
		fault = db->cell_block ? get_cells(stream, db, counts) : no_memory;
	}
	free(counts);
	return fault;
}

static const char *get_names(struct stream *stream, struct pm_db *db)
{
	if (!get(stream, db->names, db->names_size))
		return truncated;
	PM_FOR_EACH_NODE(node, db) {
		char clean[PM_NAME_MAX + 1];

		pm_name_clean(clean, pm_node_name(db, node));
		if (strcmp(clean, pm_node_name(db, node)) != 0 ||
		    node->name + strlen(clean) >= db->names_size)
			return "it is corrupt: a name is not text";
	}
	return NULL;
}

static const char *get_end(struct stream *stream)
{
	uint32_t expected = checksum(stream), found;

	if (!get(stream, &found, sizeof(found)))
		return truncated;
	if (le32toh(found) != expected)
		return "it is corrupt: the checksum is wrong";
	return get(stream, &found, 1) ? "it is corrupt: more follows its end" : NULL;
}

static const char *get_all(struct stream *stream, struct pm_db **db)
{
	struct header header;

	if (!get(stream, header.magic, sizeof(header.magic)))
		return truncated;
	if (memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0)
		return "it is not an osmperfmgr state file";
	if (!get(stream, (uint8_t *)&header + sizeof(header.magic),
		 sizeof(header) - sizeof(header.magic)))
		return truncated;
	if (le32toh(header.version) > PM_SNAPSHOT_VERSION)
		return "its format version is newer than this osmperfmgr";

	uint32_t nodes = le32toh(header.node_count), ports = le32toh(header.port_count);
	uint32_t names = le32toh(header.names_size), stats = le32toh(header.stat_count);

	if (!header.version || nodes > PM_MAX_NODES || ports > PM_MAX_PORTS ||
	    ports > nodes * (UINT8_MAX + 1) || names > nodes * (PM_NAME_MAX + 1) ||
	    stats > MOST_STATS)
		return "it is corrupt: its header is out of range";
	*db = pm_db_allocate(nodes, ports, names);
	if (!*db)
		return no_memory;

	const char *fault = get_stats(stream, *db, stats);

	fault = fault ? fault : get_nodes(stream, *db);
	fault = fault ? fault : get_ports_and_cells(stream, *db, le32toh(header.cell_count));
	fault = fault ? fault : get_names(stream, *db);
	return fault ? fault : get_end(stream);
}

struct pm_db *pm_snapshot_read(FILE *in, struct pm_error *error)
{
	struct stream *stream = open_stream(in);
	struct pm_db *db = NULL;
	const char *fault = stream ? get_all(stream, &db) : no_memory;
	int cause = ferror(in) ? errno : fault == no_memory ? ENOMEM : EBADMSG;

	free(stream);
	if (!fault && !ferror(in))
		return db;
	pm_db_destroy(db);
	pm_fail(error, "%s", ferror(in) ? strerror(cause) : fault);
	errno = cause;
	return NULL;
}
