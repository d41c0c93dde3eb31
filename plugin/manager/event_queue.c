/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "event_queue.h"

#include <stdlib.h>
#include <string.h>

struct pm_held_reading {
	struct pm_reading reading;
	uint64_t growth[PM_COUNTERS];
	char name[65]; /* as much as opensm's events hold */
};

static void hold_line(void *context, const char *line)
{
	struct pm_event_queue *queue = context;

	if (!queue->lines)
		queue->lines = open_memstream(&queue->text, &queue->text_size);
	if (queue->lines)
		fwrite(line, strlen(line) + 1, 1, queue->lines);
}

static void hold_reading(void *context, const struct pm_reading *reading)
{
	struct pm_event_queue *queue = context;

	if (queue->reading_count == queue->reading_room) {
		uint32_t room = queue->reading_room * 2 + 64;
		struct pm_held_reading *more = reallocarray(queue->readings, room, sizeof(*more));

		if (!more)
			return;
		queue->readings = more;
		queue->reading_room = room;
	}

	struct pm_held_reading *held = &queue->readings[queue->reading_count++];

	held->reading = *reading;
	memcpy(held->growth, reading->growth, sizeof(held->growth));
	snprintf(held->name, sizeof(held->name), "%s", reading->name);
}

void pm_event_queue_init(struct pm_event_queue *queue, const struct pm_host *host)
{
	*queue = (struct pm_event_queue){ .observer = { .log = hold_line, .context = queue },
					  .host = host };
	if (host->has_listeners(host->context))
		queue->observer.reading = hold_reading;
}

void pm_event_queue_flush(struct pm_event_queue *queue)
{
	const struct pm_host *host = queue->host;

	for (uint32_t i = 0; i < queue->reading_count; i++) {
		struct pm_held_reading *held = &queue->readings[i];

		held->reading.growth = held->growth;
		held->reading.name = held->name;
		host->publish(host->context, &held->reading);
	}
	queue->reading_count = 0;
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
