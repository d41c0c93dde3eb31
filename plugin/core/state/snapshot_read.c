/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/state/snapshot.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fec_snapshot.h"
#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/util/text.h"
#include "phy_snapshot.h"
#include "silence_snapshot.h"
#include "snapshot_records.h"

/* Times and periods above this are damage, and would overflow in arithmetic. */
#define LATEST_MS (UINT64_C(1) << 46)
#define MOST_STATS 1024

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

/* The checksum of all that has been got so far. */
static uint32_t checksum(struct stream *stream)
{
	stream->crc = (uint32_t)crc32_z(stream->crc, stream->buffer + stream->summed,
					stream->at - stream->summed);
	stream->summed = stream->at;
	return stream->crc;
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

/* In line, where the size is constant, a record takes a few moves. */
static inline bool get(struct stream *stream, void *data, size_t size)
{
	if (size > stream->end - stream->at)
		return get_in_parts(stream, data, size);
	memcpy(data, stream->buffer + stream->at, size);
	stream->at += size;
	return true;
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
					  .unanswered_tries = record.unanswered_tries,
					  .tick = le16toh(record.tick),
					  .had_sibling = !!(le16toh(record.tick) & HAD_SIBLING) };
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

static const char *get_cells_of(struct stream *stream, struct pm_db *db, const struct pm_node *node,
				struct pm_port *port, uint32_t count)
{
	struct pm_cell cells[PM_MAX_CELLS];

	for (uint32_t i = 0; i < count; i++) {
		struct cell_record record;

		if (!get(stream, &record, sizeof(record)))
			return truncated;
		cells[i] = (struct pm_cell){ le64toh(record.value), le32toh(record.when),
					     record.kind, record.id };
	}
	if (!pm_fec_from_cells(db, port, cells, &count) ||
	    !pm_phy_from_cells(db, node, port, cells, &count) ||
	    !pm_silences_from_cells(db, node, port, cells, &count) ||
	    !pm_cells_reserve(&port->cells, count))
		return no_memory;
	for (uint32_t i = 0; i < count; i++)
		pm_cells_append(&port->cells, cells[i]);
	return NULL;
}

static const char *get_cells(struct stream *stream, struct pm_db *db, const uint16_t *counts)
{
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const char *fault = get_cells_of(stream, db, node, port, *counts++);

			if (fault)
				return fault;
		}
	}
	pm_db_find_median_bers(db);
	pm_silences_sort(db);
	return NULL;
}

static const char *get_ports_and_cells(struct stream *stream, struct pm_db *db, uint32_t cell_count)
{
	uint16_t *counts = calloc((size_t)db->port_count + 1, sizeof(*counts));
	const char *fault = counts ? get_ports(stream, db, cell_count, counts) : no_memory;

	if (!fault)
		fault = get_cells(stream, db, counts);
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
	pm_db_mark_shared_names(db);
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
