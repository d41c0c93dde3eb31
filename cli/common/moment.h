/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A point in time as people type it, for --since and the like. */
#ifndef CLI_COMMON_MOMENT_H
#define CLI_COMMON_MOMENT_H

#include "osmperfmgr/util/base.h"

/*
 * "01:00" (the last such time), "2026-12-25 01:00", "2026-12-25", "2h" (ago) or "@SECONDS". Seconds
 * may follow the minutes. A local time that the clocks skip, or pass twice, is refused as such.
 */
bool moment_parse(const char *text, int64_t now_ms, int64_t *wall_ms, struct pm_error *error);

/*
 * The same for the end of a span. A time of day is the first such time from "since" on. If that is
 * NULL, or not a time on the clock, it is still the last such time unless the span would be empty.
 */
bool moment_parse_until(const char *text, const char *since, int64_t now_ms, int64_t *wall_ms,
			struct pm_error *error);

#endif
