/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For work that is long on a large fabric, and falls into parts. */
#ifndef CLI_COMMON_TWO_CORES_H
#define CLI_COMMON_TWO_CORES_H

#include <stdint.h>

/* For the first member of what a part writes, so that no two threads write to one cache line. */
#define OWN_CACHE_LINES _Alignas(64)

typedef void part_fn(void *context, uint32_t part);

/*
 * Runs the job for each part from 0, and waits for all. Whichever core is free takes the next,
 * since one may be much the slower. One core will do.
 */
void run_on_two_cores(part_fn *job, void *context, uint32_t parts);

#endif
