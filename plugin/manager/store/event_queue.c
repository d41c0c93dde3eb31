/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "event_queue.h"

#include <stdlib.h>
#include <string.h>

#include "journal.h"
#include "osmperfmgr/health/phy.h"

/* How often to check for problems to record in the journal. Any thread can raise one. */
#define PROBLEMS_MS 500

static void queue_line(void *context, const char *line)
{
	struct pm_event_queue *queue = context;

	if (!queue->lines)
		queue->lines = open_memstream(&queue->text, &queue->text_size);
	if (queue->lines)
		fwrite(line, strlen(line) + 1, 1, queue->lines);
}

static void queue_reading(struct pm_event_queue *queue, const struct pm_db *db,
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

	struct pm_port_growth *queued = &queue->readings[queue->reading_count++];

	queued->guid = event->guid;
	queued->number = event->number;
	queued->counters = event->reading.counters;
	queued->interval_s = event->reading.interval_s;
	memcpy(queued->growth, event->reading.growth->amount, sizeof(queued->growth));
	snprintf(queued->name, sizeof(queued->name), "%s",
		 pm_node_name(db, pm_db_find(db, event->guid)));
}

/* With another setting, the job runs only to clean up after itself. */
static void prompt_vendor_poller(struct pm_manager *manager, struct pm_db *db,
				 const struct pm_event *event)
{
	bool always = manager->config.vendor_queries == PM_VENDOR_ALWAYS;
	bool due = event->type == PM_EVENT_SWEEP_ENDED ?
			   always || db->phy.count || manager->problems[PM_PROBLEM_REGISTERS] :
			   always && pm_phy_follow(db, event);

	if (due && manager->enabled)
		pm_job_ask(manager, PM_JOB_VENDOR);
}

static void queue_event(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct pm_event_queue *queue = context;

	pm_event_log_read(queue->log, db, event);
	prompt_vendor_poller(queue->manager, db, event);
	if (event->type != PM_EVENT_READING)
		queue->journal_due |= pm_journal_note(queue->manager, db, event);
	else if (queue->has_listeners)
		queue_reading(queue, db, event);
}

void pm_event_queue_open(struct pm_event_queue *queue, struct pm_manager *manager,
			 struct pm_event_log *log)
{
	const struct pm_host *host = manager->host;

	*queue = (struct pm_event_queue){ .observer = { queue_event, queue },
					  .manager = manager,
					  .log = log,
					  .journal_due = true,
					  .has_listeners = host->has_listeners &&
							   host->has_listeners(host->context) };
	log->write = queue_line;
	log->context = queue;
}

static void flush_journal(struct pm_event_queue *queue)
{
	if (pm_mono_us() >= queue->problems_due_us) {
		queue->problems_due_us = pm_in_ms(PROBLEMS_MS);
		queue->journal_due |= pm_journal_note_problems(queue->manager);
	}
	if (queue->journal_due)
		pm_journal_flush(queue->manager);
	queue->journal_due = false;
}

void pm_event_queue_flush(struct pm_event_queue *queue)
{
	const struct pm_host *host = queue->manager->host;

	flush_journal(queue);
	for (uint32_t i = 0; i < queue->reading_count; i++)
		host->publish(host->context, &queue->readings[i]);
	free(queue->readings);
	queue->readings = NULL;
	queue->reading_count = queue->reading_room = 0;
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
