/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "event_queue.h"

#include <stdlib.h>
#include <string.h>

#define KEPT_ROOM 256

static void hold_line(void *context, const char *line)
{
	struct pm_event_queue *queue = context;

	if (!queue->lines)
		queue->lines = open_memstream(&queue->text, &queue->text_size);
	if (queue->lines)
		fwrite(line, strlen(line) + 1, 1, queue->lines);
}

static void hold_reading(struct pm_event_queue *queue, const struct pm_db *db,
			 const struct pm_event *event)
{
	if (queue->reading_count == queue->reading_room) {
		uint32_t room = queue->reading_room * 2 + 64;
		struct pm_port_growth *more = reallocarray(queue->readings, room, sizeof(*more));

		if (!more)
			return;
		queue->readings = more;
		queue->reading_room = room;
	}

	struct pm_port_growth *held = &queue->readings[queue->reading_count++];

	held->guid = event->guid;
	held->number = event->number;
	held->counters = event->reading.counters;
	held->interval_s = event->reading.interval_s;
	memcpy(held->growth, event->reading.growth->amount, sizeof(held->growth));
	snprintf(held->name, sizeof(held->name), "%s",
		 pm_node_name(db, pm_db_find(db, event->guid)));
}

static void read_event(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct pm_event_queue *queue = context;

	pm_event_log_read(queue->log, db, event);
	if (queue->has_listeners && event->type == PM_EVENT_READING)
		hold_reading(queue, db, event);
}

void pm_event_queue_init(struct pm_event_queue *queue, const struct pm_host *host,
			 struct pm_event_log *log)
{
	*queue = (struct pm_event_queue){ .observer = { read_event, queue },
					  .host = host,
					  .log = log,
					  .has_listeners = host->has_listeners(host->context) };
	log->write = hold_line;
	log->context = queue;
	log->caught_up = false;
}

void pm_event_queue_flush(struct pm_event_queue *queue)
{
	const struct pm_host *host = queue->host;

	for (uint32_t i = 0; i < queue->reading_count; i++)
		host->publish(host->context, &queue->readings[i]);
	queue->reading_count = 0;
	/* Findings that were held are booked all at once, and their room is not needed again soon.
	 */
	if (queue->reading_room > KEPT_ROOM) {
		free(queue->readings);
		queue->readings = NULL;
		queue->reading_room = 0;
	}
	if (!queue->lines)
		return;
	fclose(queue->lines);
	for (size_t at = 0; queue->text && at < queue->text_size;
	     at += strlen(queue->text + at) + 1)
		host->log(host->context, PM_LOG_ERROR, queue->text + at);
	free(queue->text);
	queue->lines = NULL;
	queue->text = NULL;
}

void pm_event_queue_free(struct pm_event_queue *queue)
{
	pm_event_queue_flush(queue);
	free(queue->readings);
}
