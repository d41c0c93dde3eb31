/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "open_alerts.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/verdict.h"

static int compare(const void *left, const void *right)
{
	const struct pm_open_alert *a = left, *b = right;

	if (a->guid != b->guid)
		return a->guid < b->guid ? -1 : 1;
	if (a->alert != b->alert)
		return a->alert - b->alert;
	return PM_BIT(a->alert) & PM_NODE_ALERTS ? 0 : a->number - b->number;
}

void pm_open_alerts_init(struct pm_open_alerts *open)
{
	open->tree = NULL;
	TAILQ_INIT(&open->list);
}

void pm_open_alerts_free(struct pm_open_alerts *open)
{
	tdestroy(open->tree, free);
}

static struct pm_open_alert *find(const struct pm_open_alerts *open,
				  const struct pm_open_alert *key)
{
	struct pm_open_alert **found = tfind(key, &open->tree, compare);

	return found ? *found : NULL;
}

const struct pm_open_alert *pm_open_alert(const struct pm_open_alerts *open, uint64_t guid,
					  uint8_t number, uint32_t alert)
{
	return find(open, &(struct pm_open_alert){
				  .guid = guid, .number = number, .alert = (uint8_t)alert });
}

static void add(struct pm_open_alerts *open, const struct pm_open_alert *key)
{
	struct pm_open_alert *alert = malloc(sizeof(*alert));

	if (!alert)
		return;
	*alert = *key;
	if (tsearch(alert, &open->tree, compare))
		TAILQ_INSERT_TAIL(&open->list, alert, by_age);
	else
		free(alert);
}

void pm_open_alerts_follow(struct pm_open_alerts *open, const struct pm_journal_entry *entry)
{
	struct pm_open_alert key = { .guid = entry->end[0].guid,
				     .number = entry->end[0].number,
				     .silenced = entry->silenced };

	/* Only the events of an alert's life have a severity. */
	if (!entry->severity || !entry->alert || !key.guid)
		return;
	key.alert = (uint8_t)pm_alert_find(entry->alert);
	if (key.alert == PM_ALERTS)
		return;

	struct pm_open_alert *old = find(open, &key);

	if (old) {
		tdelete(old, &open->tree, compare);
		TAILQ_REMOVE(&open->list, old, by_age);
		free(old);
	}
	if (strcmp(entry->event, PM_CLEARED_EVENT) != 0)
		add(open, &key);
}
