/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The subnet behind the preloaded model, and the file through which tests/support/harness/model.py
 * steers it. $OSMPERF_MODEL names that file. Nodes are known by LID, and come to be when first
 * asked.
 */
#ifndef TESTS_MODEL_WORLD_STEERING_H
#define TESTS_MODEL_WORLD_STEERING_H

#include <stdatomic.h>

#include "wire.h"

#define MODEL_MOST_ORDERS 4096

/* A LID of 0 is every node. */
struct model_order {
	uint64_t verb, lid, argument[4];
};

struct model_board {
	_Atomic uint64_t order_count;
	_Atomic uint64_t mads, sets, redirected, timeouts, most_at_one_node, opens, dead_calls;
	struct model_order order[MODEL_MOST_ORDERS];
};

struct model_steering {
	struct model_subnet subnet;
	struct model_board *board;
	bool unplugged; /* the manager's adapter */
	uint32_t removals;
	/* The manager's port, once a test has set it. */
	uint32_t port_state;
	uint16_t pkeys[2];
};

/* Carries out the orders that are new. The caller serialises all use. */
struct model_steering *model_steer(void);

#endif
