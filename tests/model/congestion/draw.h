/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fabrics and their traffic, drawn from a seed. */
#ifndef TESTS_MODEL_CONGESTION_DRAW_H
#define TESTS_MODEL_CONGESTION_DRAW_H

#include "scene.h"

enum layout { TWO_LEVELS, THREE_LEVELS, RAILS, LAYOUTS };

/* What the hosts send that have no part in a planted root. */
enum workload { SCATTERED_FLOWS, RINGS, ALL_TO_ALL, WORKLOADS };

struct drawn {
	struct scene scene;
	struct shape shape;
	enum layout layout;
	enum workload workload;
	bool ticks_known;

	uint64_t random;
	bool taken[MODEL_MOST_NODES];  /* hosts that already have a part */
	bool in_job[MODEL_MOST_NODES]; /* those of them that a job uses as well */
};

enum crowding {
	CROWDED,      /* one to three roots of each kind */
	FEW_ROOTS,    /* one to three in all */
	NONE_PLANTED, /* the workload alone may still make some */
	CROWDINGS
};

void draw_fabric(struct drawn *drawn, uint64_t seed, enum crowding crowding);

#endif
