/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Nodes, cables and LIDs: a subnet that exists only in the model. */
#ifndef TESTS_MODEL_WORLD_FABRIC_H
#define TESTS_MODEL_WORLD_FABRIC_H

#include "osmperfmgr/ib/topology.h"
#include "wire.h"

#define MODEL_MOST_NODES 128
#define MODEL_MOST_PORTS 600

/* Holds pointers into itself, so it must not move. */
struct model_fabric {
	struct model_subnet subnet;
	uint16_t pkeys[4]; /* the manager's table */
	uint16_t last_lid;
	uint8_t last_owners[256]; /* by LID: where the search for its node begins */
	uint32_t node_count, port_count;
	struct model_node nodes[MODEL_MOST_NODES];
	struct model_port ports[MODEL_MOST_PORTS];
};

void model_fabric_init(struct model_fabric *fabric, uint64_t seed);

/* Its ports are numbered from 1. Set first_number to 0 for an enhanced port 0. */
struct model_node *model_add(struct model_fabric *fabric, const char *name, uint8_t type,
			     uint8_t ports, uint32_t capabilities);

/* Takes both ports from any cable that they had. */
void model_cable(struct model_node *a, uint8_t a_number, struct model_node *b, uint8_t b_number);

/* Gives the node LIDs that have not been used. */
void model_renumber(struct model_fabric *fabric, struct model_node *node);

/* For an adapter, those of its first port. */
void model_swap_lids(struct model_node *a, struct model_node *b);

/* Makes the node answer at a new LID and QP, with the P_Key at this index of the table. */
void model_redirect(struct model_fabric *fabric, struct model_node *node, uint16_t pkey_index);

bool model_linked(const struct model_node *node, uint32_t number);
bool model_reachable(const struct model_node *node, uint32_t number);

/* A legacy switch with an enhanced port 0, a modern one, a narrow adapter and a redirected one. */
void model_small_fabric(struct model_fabric *fabric);

/* A node name map with no entries. */
pm_rename_fn model_keep_name;

/* These add a node, or the whole fabric, as it is now. */
void model_describe_node(const struct model_node *node, struct pm_topology *topology);
void model_describe(const struct model_fabric *fabric, struct pm_topology *topology);

#endif
