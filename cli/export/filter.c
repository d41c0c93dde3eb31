/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "filter.h"

#include <string.h>

struct choices {
	const char *key;
	const char *const *names;
	uint32_t count;
	uint32_t *mask;
};

static uint32_t mask_of(const struct choices *choices, const char *word, size_t length)
{
	for (uint32_t i = 0; i < choices->count; i++)
		if (strlen(choices->names[i]) == length && !memcmp(choices->names[i], word, length))
			return PM_BIT(i);
	return 0;
}

static bool refuse(const struct choices *choices, const char *word, size_t length,
		   struct pm_error *error)
{
	char names[128];
	size_t used = 0;

	for (uint32_t i = 0; i < choices->count && used < sizeof(names); i++)
		used += (size_t)snprintf(names + used, sizeof(names) - used, "%s%s", i ? "," : "",
					 choices->names[i]);
	return pm_fail(error, "%s: \"%.*s\" is none of %s", choices->key, (int)PM_MIN(length, 64),
		       word, names);
}

static bool choose(const struct choices *choices, const char *list, struct pm_error *error)
{
	uint32_t chosen = 0;

	do {
		size_t length = strcspn(list, ",");
		uint32_t mask = mask_of(choices, list, length);

		if (!mask)
			return refuse(choices, list, length, error);
		chosen |= mask;
		list += length;
	} while (*list++);
	*choices->mask = chosen;
	return true;
}

bool filter_set(struct pm_metrics_filter *filter, const char *key, const char *list,
		struct pm_error *error)
{
	const struct choices keys[] = {
		{ "groups", pm_metrics_groups, PM_METRICS_GROUPS, &filter->groups },
		{ "nodes", pm_metrics_kinds, PM_METRICS_KINDS, &filter->kinds },
	};

	for (size_t i = 0; i < PM_ARRAY_SIZE(keys); i++)
		if (strcmp(keys[i].key, key) == 0)
			return choose(&keys[i], list, error);
	return pm_fail(error, "\"%.64s\" is neither groups nor nodes", key);
}
