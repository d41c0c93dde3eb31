/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The records of state format 1. */
#ifndef PLUGIN_CORE_STATE_SNAPSHOT_RECORDS_H
#define PLUGIN_CORE_STATE_SNAPSHOT_RECORDS_H

#include "osmperfmgr/db/db.h"

#define MAGIC "OSMPERF\n"

/* Every field is little-endian and naturally aligned, and no record has padding. */
struct header {
	char magic[8];
	uint32_t version;
	uint32_t stat_count, node_count, port_count, cell_count, names_size;
};

/* In a node's "tick". */
#define HAD_SIBLING (1U << PM_TICK_BITS)

struct node_record {
	uint64_t guid;
	uint32_t name, ports, reset_s, left_s;
	uint8_t first_number, last_number, type, flags, capabilities, unanswered_tries;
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

#endif
