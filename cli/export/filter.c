/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "filter.h"

#include <string.h>

#include "osmperfmgr/report/humanize.h"

static bool refuse(const char *key, const char *word, size_t length, const char *const *names,
		   uint32_t count, struct pm_error *error)
{
	struct pm_short_text all = pm_short_text("%s", names[0]);

	for (uint32_t i = 1; i < count; i++)
		all = pm_short_text("%s,%s", all.text, names[i]);
	return pm_fail(error, "%s: \"%.*s\" is none of %s", key, (int)PM_MIN(length, 64), word,
		       all.text);
}

bool filter_set(struct pm_metrics_filter *filter, const char *key, const char *list,
		struct pm_error *error)
{
	bool of_groups = !strcmp(key, "groups");
	const char *const *names = of_groups ? pm_metrics_groups : pm_metrics_kinds;
	uint32_t count = of_groups ? PM_METRICS_GROUPS : PM_METRICS_KINDS, chosen = 0;

	if (!of_groups && strcmp(key, "nodes") != 0)
		return pm_fail(error, "\"%.64s\" is neither groups nor nodes", key);
	do {
		size_t length = strcspn(list, ",");
		uint32_t i = 0;

		while (i < count &&
		       (strlen(names[i]) != length || memcmp(names[i], list, length) != 0))
			i++;
		if (i == count)
			return refuse(key, list, length, names, count, error);
		chosen |= PM_BIT(i);
		list += length;
	} while (*list++);
	*(of_groups ? &filter->groups : &filter->kinds) = chosen;
	return true;
}
