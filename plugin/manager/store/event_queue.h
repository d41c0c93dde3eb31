/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the core's events under the DB's lock, and delivers what follows once that is released. */
#ifndef PLUGIN_MANAGER_EVENT_QUEUE_H
#define PLUGIN_MANAGER_EVENT_QUEUE_H

#include "store.h"
#include "unpublished.h"

struct pm_event_queue {
	struct pm_observer observer; /* give this to the core */
	struct pm_manager *manager;
	struct pm_event_log *log;
	FILE *lines;
	char *text;
	size_t text_size;
	bool has_listeners, journal_due;
	int64_t problems_due_us;
	struct pm_port_growth *readings;
	uint32_t reading_count, reading_room;
	struct pm_unpublished unpublished;
};

/* The caller owns the log, so that its quotas outlive the queue. This sets its writer. */
void pm_event_queue_open(struct pm_event_queue *queue, struct pm_manager *manager,
			 struct pm_event_log *log);

/* Without the lock: delivers all that is queued. */
void pm_event_queue_flush(struct pm_event_queue *queue);

/* The same, with what was to wait for the next sweep. The queue then holds no memory. */
void pm_event_queue_close(struct pm_event_queue *queue);

#endif
