/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A fat tree of any size and its one manager, in virtual time. Unlike a world it has no oracle and
 * no state file. It has the shape of the benchmark's fabrics on ibsim.
 */
#ifndef TESTS_MODEL_WATCH_TREE_H
#define TESTS_MODEL_WATCH_TREE_H

#include "../world/fabric.h"
#include "osmperfmgr/sweep/schedule.h"

struct tree {
	struct model_subnet subnet;
	struct model_wire wire;
	struct model_node
		*nodes; /* leaves, spines and hosts; a node's GUID and LID are its index + 1 */
	struct model_port *ports;
	uint32_t leaves, width, node_count; /* "width" hosts on a leaf, and as many spines */

	struct pm_config config;
	struct pm_observer observer;
	struct pm_db *db;
	struct pm_sweep *sweep;
	struct pm_saving saving;
	struct pm_schedule schedule;
	struct pm_time now;
};

/* Its settings are the defaults, and may be changed before it first runs. */
struct tree *tree_create(uint32_t ports, uint32_t capabilities, struct pm_observer observer);
void tree_destroy(struct tree *tree);

void tree_run(struct tree *tree, int64_t ms);

static inline struct model_node *tree_host(const struct tree *tree, uint32_t index)
{
	return &tree->nodes[tree->leaves + tree->width + index];
}

#endif
