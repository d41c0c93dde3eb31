/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "request.h"

struct pm_db *load_counters(const struct source *source, struct pm_error *error)
{
	struct pm_db *db = source_load(source, error);

	if (!db || source->file)
		return db;
	if (!db->stat[PM_STAT_ENABLED])
		fputs("osmperf: the manager is disabled; \"osmperf enable\" starts it\n", stderr);
	else if (!db->stat[PM_STAT_SWEEPS])
		fputs("osmperf: the manager has not finished a sweep yet\n", stderr);
	return db;
}
