/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Figures as short text for people. What is not known is "-". */
#ifndef OSMPERFMGR_PHRASES_H
#define OSMPERFMGR_PHRASES_H

#include "osmperfmgr/text.h"
#include "osmperfmgr/view.h"

struct pm_phrase {
	char text[PM_NAME_MAX + sizeof(":255")];
};

struct pm_phrase pm_phrase(const char *format, ...) PM_PRINTF(1, 2);

/* "leaf01:3". */
struct pm_phrase pm_phrase_port(const char *name, uint8_t number);

/* "4x EDR". */
struct pm_phrase pm_phrase_link(const struct pm_link *link);

/* Three digits with a decimal prefix, such as "12.5GB". Negative is unknown. */
struct pm_phrase pm_phrase_scaled(double value, const char *unit);

/* Exact up to five digits and scaled above, with ">=" before a lower bound. */
struct pm_phrase pm_phrase_count(uint64_t count, bool known, bool lower_bound);

/* Of 0 to 1. Only 0 itself is "0%". */
struct pm_phrase pm_phrase_percent(double share);

/* In whole units: "45s", "12m", "3h", "2d". */
struct pm_phrase pm_phrase_age(int64_t ms);

/* Local time, to the second. */
struct pm_phrase pm_phrase_time(uint64_t wall_ms);

static inline uint64_t pm_capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* The sum of a port's error totals. */
uint64_t pm_port_errors(const struct pm_port_view *view);

#endif
