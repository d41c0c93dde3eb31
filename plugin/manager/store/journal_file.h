/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps the journal in a file beside the state file. docs/events.md has the rules. */
#ifndef PLUGIN_MANAGER_JOURNAL_FILE_H
#define PLUGIN_MANAGER_JOURNAL_FILE_H

#include "osmperfmgr/health/journal.h"
#include "store.h"

struct pm_journal_store {
	/* Guarded by the manager's lock. */
	struct pm_journal *events;
	bool seqs_final; /* loading the file will no longer renumber the events */
	bool behind;	 /* the file lacks events, and no write is pending */
	bool closed;
	bool problem_raised;	  /* the last manager_problem event raised the alert */
	pm_set problems_recorded; /* the enum pm_problem values already recorded */

	/* For PM_JOB_JOURNAL alone. */
	struct pm_held_file file;
	bool appendable;      /* the file is as we wrote it, and ends with a whole event */
	uint64_t written_seq; /* it has the events up to this one */
	struct pm_quota syncs, rewrites;

	char path[]; /* empty if there is no file; never changes */
};

/* NULL if memory is short. It touches no file. */
struct pm_journal_store *pm_journal_store_create(const char *state_file);
void pm_journal_store_destroy(struct pm_journal_store *store);

/* The job PM_JOB_JOURNAL. */
void pm_journal_run(struct pm_manager *manager);

/*
 * With the lock held: encodes the events after a seq, with or without the heading and the end mark.
 * "events" may be NULL. The caller frees the text, which is NULL if memory is short.
 */
char *pm_journal_text(const struct pm_journal *events, uint64_t after_seq, bool heading, bool end);

#endif
