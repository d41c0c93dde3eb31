/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Slurm's hostlists, such as "r[1-2]-gpu[08-10],login1". Brackets that hold numbers with a range or
 * a comma are a set of numbers, and all else is a glob. Names are matched, and never expanded.
 */
#ifndef OSMPERFMGR_UTIL_HOSTLIST_H
#define OSMPERFMGR_UTIL_HOSTLIST_H

#include "osmperfmgr/util/base.h"

/* As many as a DB can hold. A list that stands for more is a slip. */
#define PM_HOSTLIST_MOST_NAMES 262144

/* Each of "*", "?" and a glob's brackets multiplies the work of matching. */
#define PM_HOSTLIST_MOST_WILDCARDS 64

/* False if a range runs backwards, or the list is past one of those limits. */
bool pm_hostlist_check(const char *list, struct pm_error *error);

bool pm_hostlist_has_numbers(const char *list);

/* The bytes before the first comma that is outside brackets, or before the end. */
size_t pm_hostlist_item_size(const char *list);

/* For one item of a checked list. It points into the text. NULL if memory is short. */
struct pm_hostlist_item *pm_hostlist_item_parse(const char *text);
void pm_hostlist_item_free(struct pm_hostlist_item *item);

/* Every name that it matches begins with so many bytes of its text. */
size_t pm_hostlist_item_prefix_size(const struct pm_hostlist_item *item);

/* They differ only for such as "host[12]": host12 to Slurm, and host1 and host2 as a glob. */
enum pm_hostlist_reading { PM_READ_AS_HOSTLIST = 1, PM_READ_AS_GLOB = 2 };

/*
 * Returns the readings in which it matches. A name has at most PM_NAME_MAX bytes. Unless "work" is
 * NULL, that grows by the steps taken, of about a nanosecond each.
 */
uint32_t pm_hostlist_item_matches(const struct pm_hostlist_item *item, const char *name,
				  size_t name_size, uint64_t *work);

#endif
