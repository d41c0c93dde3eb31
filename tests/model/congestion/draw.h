/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fabrics and their traffic, drawn from a seed. */
#ifndef TESTS_MODEL_CONGESTION_DRAW_H
#define TESTS_MODEL_CONGESTION_DRAW_H

#include "scene.h"

#define MOST_PLANTED 9

/* A place that is meant to be a root. Other roots may starve it, so that it is none after all. */
struct planted {
	const struct flow_port *port;
	bool bursty;
};

struct drawn {
	struct scene scene;
	bool three_levels, ticks_known;
	uint32_t planted_count;
	struct planted planted[MOST_PLANTED];

	uint64_t random;
	bool taken[MODEL_MOST_NODES]; /* hosts that already have a part */
};

enum crowding {
	CROWDED,   /* one to three roots of each kind */
	FEW_ROOTS, /* one to three in all */
	HEALTHY,   /* none, and twice the background traffic */
	CROWDINGS
};

void draw_fabric(struct drawn *drawn, uint64_t seed, enum crowding crowding);

#endif
