/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Holds what the core reports under the DB's lock, until the lock has been released. */
#ifndef PLUGIN_MANAGER_EVENT_QUEUE_H
#define PLUGIN_MANAGER_EVENT_QUEUE_H

#include "osmperfmgr/manager/manager.h"

struct pm_event_queue {
	struct pm_observer observer; /* give this to the core */
	const struct pm_host *host;
	FILE *lines;
	char *text;
	size_t text_size;
	struct pm_held_reading *readings;
	uint32_t reading_count, reading_room;
};

void pm_event_queue_init(struct pm_event_queue *queue, const struct pm_host *host);

/* Without the lock. */
void pm_event_queue_flush(struct pm_event_queue *queue);
void pm_event_queue_free(struct pm_event_queue *queue);

#endif
