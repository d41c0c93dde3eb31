/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The clock for deadlines, and the one for dates. */
#ifndef CLI_COMMON_CLOCK_H
#define CLI_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define DAY_MS INT64_C(86400000)

static inline int64_t clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t monotonic_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

static inline int64_t wall_clock_ms(void)
{
	return clock_ms(CLOCK_REALTIME);
}

#endif
