/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The routes of opensm's default engine, minhop. A system test compares them with opensm's own. */
#ifndef TESTS_MODEL_CONGESTION_ROUTING_H
#define TESTS_MODEL_CONGESTION_ROUTING_H

#include "../world/fabric.h"

/* By the indexes of a switch and of a host. */
struct routing {
	uint64_t shortest[MODEL_MOST_NODES][MODEL_MOST_NODES]; /* the outputs on shortest paths */
	uint8_t output[MODEL_MOST_NODES][MODEL_MOST_NODES];    /* the one in the forwarding table */
};

/* "routing" starts as zeros. Each leaf must have as many hosts as any other. */
void routing_find(struct routing *routing, const struct model_fabric *fabric);

#endif
