/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the nodes that are in the fabric now, by name or by GUID. */
#ifndef CLI_PLAN_NODE_INDEX_H
#define CLI_PLAN_NODE_INDEX_H

#include "osmperfmgr/db/db.h"

struct node_name {
	char *text;
	uint32_t node;
	bool is_short;
};

struct port_guid {
	uint64_t guid;
	uint32_t node;
};

struct node_index {
	const struct pm_db *db;
	struct node_name *names;
	struct port_guid *guids;
	uint32_t name_count, guid_count;
};

/* False if memory is short. Close it either way. */
bool node_index_open(struct node_index *index, const struct pm_db *db);
void node_index_close(struct node_index *index);

/*
 * Returns how many nodes have this name, which is from plan_tidy(), and where they start. Whole
 * names are tried first, then short ones, and then both again without regard to case.
 */
uint32_t node_index_by_name(const struct node_index *index, const char *name,
			    const struct node_name **first);

/* These return PM_NO_NODE if there is none. */
uint32_t node_index_by_guid(const struct node_index *index, uint64_t guid);
uint32_t node_index_by_port_guid(const struct node_index *index, uint64_t guid);

/* Whether this is the node's whole or short name, in any case. */
bool node_answers_to(const struct pm_db *db, uint32_t node, const char *name);

/* Within the node's name, "mlx5_0" of a host or "L01/U2" of a director. "" if there is none. */
const char *node_part(const char *name);

#endif
