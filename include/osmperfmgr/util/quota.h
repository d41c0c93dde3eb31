/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Allows something only so many times in a minute. */
#ifndef OSMPERFMGR_UTIL_QUOTA_H
#define OSMPERFMGR_UTIL_QUOTA_H

#include "osmperfmgr/util/base.h"

/* All zeros is an unused one. */
struct pm_quota {
	int64_t ends_us;
	uint64_t used;
};

/* Counts one use, unless the minute has had its share. */
static inline bool pm_quota_take(struct pm_quota *quota, uint64_t per_minute, int64_t mono_us)
{
	if (mono_us >= quota->ends_us)
		*quota = (struct pm_quota){ .ends_us = mono_us + 60000000 };
	if (quota->used >= per_minute)
		return false;
	quota->used++;
	return true;
}

#endif
