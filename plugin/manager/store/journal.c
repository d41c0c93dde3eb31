/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "journal.h"

#include <stdlib.h>
#include <string.h>

#include "journal_file.h"
#include "osmperfmgr/report/humanize.h"

#define DEFAULT_EVENTS 20

/* How long a reader waits for the file to be loaded. After that it gets only the new events. */
#define LOAD_WAIT_MS 2000

/* With the lock held. NULL before the first enable, or if memory is short. */
static struct pm_journal_store *store_of(struct pm_manager *manager)
{
	if (!manager->journal && manager->db)
		manager->journal = pm_journal_store_create(manager->state_file);
	return manager->journal;
}

bool pm_journal_note(struct pm_manager *manager, struct pm_db *db, const struct pm_event *event)
{
	struct pm_journal_store *store = store_of(manager);

	if (!store)
		return false;

	uint64_t next = pm_journal_next(store->events);

	pm_journal_record(store->events, db, event);
	if (event->type == PM_EVENT_SWEEP_ENDED && store->seqs_final)
		pm_journal_match_alerts(store->events, db, event->time.wall_ms,
					pm_saving_caught_up(&manager->saving));
	/* What could not be written is tried again after each sweep. */
	return pm_journal_next(store->events) != next ||
	       (event->type == PM_EVENT_SWEEP_ENDED && store->behind);
}

void pm_journal_note_order(struct pm_manager *manager, const struct pm_journal_order *order,
			   int64_t wall_ms)
{
	struct pm_journal_store *store = store_of(manager);

	if (store)
		pm_journal_record_order(store->events, manager->db, order, wall_ms);
}

/* True if it added an event. */
static bool note_problems(const struct pm_manager *manager, struct pm_journal_store *store)
{
	uint64_t next = pm_journal_next(store->events);
	int64_t wall_ms = pm_now().wall_ms;
	pm_set present = 0;

	for (enum pm_problem problem = 0; problem < PM_PROBLEMS; problem++)
		present |= manager->problems[problem] ? PM_BIT(problem) : 0;
	PM_FOR_EACH_BIT(problem, present & ~store->problems_recorded)
		pm_journal_record_problem(store->events, pm_problem_name(problem),
					  manager->problems[problem], wall_ms);
	if (store->problem_raised && !present)
		pm_journal_record_problem(store->events, NULL, NULL, wall_ms);
	store->problems_recorded = present;
	store->problem_raised = present;
	return pm_journal_next(store->events) != next;
}

bool pm_journal_note_problems(struct pm_manager *manager)
{
	pm_lock(manager);

	struct pm_journal_store *store = store_of(manager);
	bool noted = store && note_problems(manager, store);

	pm_unlock(manager);
	return noted;
}

/* With the lock held. */
static void ask_to_write(struct pm_manager *manager, struct pm_journal_store *store)
{
	if (store && *store->path && !pm_job_ask(manager, PM_JOB_JOURNAL))
		store->behind = true;
}

void pm_journal_flush(struct pm_manager *manager)
{
	pm_lock(manager);
	ask_to_write(manager, store_of(manager));
	pm_unlock(manager);
}

void pm_journal_close(struct pm_manager *manager)
{
	pm_lock(manager);
	if (manager->journal) {
		manager->journal->closed = true;
		ask_to_write(manager, manager->journal);
	}
	pm_unlock(manager);
}

/* With the lock held. Makes the seqs final, since a reader is about to see them. */
static const struct pm_journal *events_to_show(struct pm_manager *manager)
{
	struct pm_journal_store *store = store_of(manager);
	int64_t deadline_us = pm_in_ms(LOAD_WAIT_MS);

	if (!store)
		return NULL;
	while (!store->seqs_final && pm_cond_wait(&manager->progress, &manager->lock, deadline_us))
		;
	store->seqs_final = true;
	return store->events;
}

static bool print_event(void *out, const struct pm_journal_entry *entry)
{
	pm_journal_print(out, pm_human_time(entry->time_ms).text, entry);
	return true;
}

static bool print_events(char *text, FILE *out, struct pm_error *error)
{
	struct pm_journal *events = pm_journal_decode(text, strlen(text), error);

	if (!events)
		return false;
	fputs(PM_JOURNAL_HEADING, out);
	pm_journal_each(events, print_event, out);
	pm_journal_destroy(events);
	return true;
}

bool pm_events_command(struct pm_manager *manager, char *argument, FILE *out,
		       struct pm_error *error)
{
	const char *word = pm_next_word(&argument);
	bool after = !strcmp(word, "after"), done = true;
	uint64_t number = DEFAULT_EVENTS;

	if (after)
		word = pm_next_word(&argument);
	if (*argument || ((*word || after) && !pm_parse_number(word, &number)))
		return pm_fail(error, "events takes a number, of how many to show");

	pm_lock(manager);

	const struct pm_journal *events = events_to_show(manager);
	uint64_t after_seq = after || !events ? number : pm_journal_before_last(events, number);
	char *text = pm_journal_text(events, after_seq, true, true);

	pm_unlock(manager);
	if (!text)
		return pm_fail(error, "out of memory");
	if (after)
		fputs(text, out);
	else
		done = print_events(text, out, error);
	free(text);
	return done;
}
