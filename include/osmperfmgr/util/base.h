/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Small things that every module shares. */
#ifndef OSMPERFMGR_UTIL_BASE_H
#define OSMPERFMGR_UTIL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "osmperfmgr/util/bitset.h"

#define PM_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PM_PRINTF(text, first) __attribute__((format(printf, text, first)))

static inline uint64_t pm_capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Deadlines use the monotonic clock, and whatever is shown or saved uses the wall clock. */
struct pm_time {
	int64_t mono_us;
	int64_t wall_ms;
};

/* For "%.*s": how many bytes of a text, up to so many, end with a whole character. */
int pm_text_fit(const char *text, size_t most);

/* Adds to the string in this buffer, as far as there is room. */
void pm_append(char *text, size_t size, const char *format, ...) PM_PRINTF(3, 4);

/* Why a call failed, as one line for people, with no newline. */
struct pm_error {
	char text[768];
};

/* Fills in the error and returns false, for "return pm_fail(...)". */
bool pm_fail(struct pm_error *error, const char *format, ...) PM_PRINTF(2, 3);

#endif
