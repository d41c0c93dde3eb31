/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "unpublished.h"

#include <search.h>
#include <stdlib.h>

#define LEGACY_SET (PM_BIT(PM_LEGACY_COUNTERS) - 1)

struct pm_kept_growth {
	struct pm_port_growth growth; /* first, so that one of these serves as a key */
	int64_t since_us;
	struct pm_kept_growth *next;
};

static int by_port(const void *left, const void *right)
{
	const struct pm_port_growth *a = left, *b = right;

	return a->guid != b->guid ? (a->guid > b->guid) - (a->guid < b->guid) :
				    a->number - b->number;
}

static struct pm_kept_growth *find(struct pm_unpublished *kept, const struct pm_port_growth *port)
{
	struct pm_kept_growth **found = tfind(port, &kept->tree, by_port);

	return found ? *found : NULL;
}

static uint32_t seconds_since(const struct pm_kept_growth *entry, int64_t mono_us)
{
	return (uint32_t)((mono_us - entry->since_us + 500000) / 1000000);
}

bool pm_unpublished_keep(struct pm_unpublished *kept, const struct pm_port_growth *growth,
			 int64_t mono_us)
{
	struct pm_kept_growth *entry = find(kept, growth);

	if (entry) {
		PM_FOR_EACH_BIT(id, growth->counters & LEGACY_SET)
			entry->growth.growth[id] += growth->growth[id];
		entry->growth.counters |= growth->counters;
		entry->growth.interval_s = seconds_since(entry, mono_us);
		return true;
	}
	entry = malloc(sizeof(*entry));
	if (entry)
		*entry = (struct pm_kept_growth){ *growth,
						  mono_us - growth->interval_s * INT64_C(1000000),
						  kept->list };
	if (!entry || !tsearch(entry, &kept->tree, by_port)) {
		free(entry);
		return false;
	}
	kept->list = entry;
	return true;
}

void pm_unpublished_take(struct pm_unpublished *kept, struct pm_port_growth *growth,
			 int64_t mono_us)
{
	struct pm_kept_growth *entry = find(kept, growth);

	if (!entry)
		return;
	PM_FOR_EACH_BIT(id, growth->counters & LEGACY_SET) {
		growth->growth[id] += entry->growth.growth[id];
		entry->growth.growth[id] = 0;
	}
	entry->growth.counters &= ~growth->counters;
	growth->interval_s = seconds_since(entry, mono_us);
}

void pm_unpublished_drain(struct pm_unpublished *kept,
			  void (*publish)(void *context, const struct pm_port_growth *growth),
			  void *context)
{
	for (const struct pm_kept_growth *entry = kept->list; entry; entry = entry->next)
		if (entry->growth.counters & LEGACY_SET)
			publish(context, &entry->growth);
	tdestroy(kept->tree, free);
	*kept = (struct pm_unpublished){ 0 };
}
