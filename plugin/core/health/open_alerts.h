/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The alerts that a journal has raised and not yet cleared. They outlast the events themselves. */
#ifndef PLUGIN_CORE_HEALTH_OPEN_ALERTS_H
#define PLUGIN_CORE_HEALTH_OPEN_ALERTS_H

#include <sys/queue.h>

#include "osmperfmgr/health/journal.h"

struct pm_open_alert {
	TAILQ_ENTRY(pm_open_alert) by_age;
	uint64_t guid;
	uint8_t number; /* of the port; it does not tell one of PM_NODE_ALERTS from another */
	uint8_t alert;	/* enum pm_alert */
	bool silenced;
};

struct pm_open_alerts {
	void *tree; /* for tsearch() */
	TAILQ_HEAD(, pm_open_alert) list;
};

void pm_open_alerts_init(struct pm_open_alerts *open);
void pm_open_alerts_free(struct pm_open_alerts *open);

/* Any event may come here. With no memory an alert is left out, and is then raised again. */
void pm_open_alerts_follow(struct pm_open_alerts *open, const struct pm_journal_entry *entry);

/* NULL if it is not open. */
const struct pm_open_alert *pm_open_alert(const struct pm_open_alerts *open, uint64_t guid,
					  uint8_t number, uint32_t alert);

/* Defined in journal.c. */
struct pm_open_alerts *pm_journal_open_alerts(struct pm_journal *journal);

#endif
