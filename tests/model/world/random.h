/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Seeded random numbers (SplitMix64). Any state is a good seed. */
#ifndef TESTS_MODEL_WORLD_RANDOM_H
#define TESTS_MODEL_WORLD_RANDOM_H

#include "osmperfmgr/util/base.h"

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return (mixed ^ mixed >> 31) % limit;
}

/* Never true for 0. */
static inline bool random_one_in(uint64_t *state, uint64_t odds)
{
	return odds && random_below(state, odds) == 0;
}

#define RANDOM_CHOICE(state, type, ...) \
	((type[]){ __VA_ARGS__ })[random_below(state, \
					       sizeof((type[]){ __VA_ARGS__ }) / sizeof(type))]

#endif
