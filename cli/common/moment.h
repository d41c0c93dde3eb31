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
 * The same for --until. After a "since" such as "23:00", a time of day is the next such time. After
 * none, or one such as "2d", it is the last such time, unless that is before "since".
 */
bool moment_parse_until(const char *text, const char *since, int64_t now_ms, int64_t *wall_ms,
			struct pm_error *error);

#endif
