/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's journal of events: who adds to it, and who reads it. */
#ifndef PLUGIN_MANAGER_JOURNAL_H
#define PLUGIN_MANAGER_JOURNAL_H

#include "osmperfmgr/health/journal_events.h"
#include "store.h"

/* With the lock held. True if pm_journal_flush() should follow. */
bool pm_journal_note(struct pm_manager *manager, struct pm_db *db, const struct pm_event *event);

/* With the lock held: records an operator's command, once it has been carried out. */
void pm_journal_note_order(struct pm_manager *manager, const struct pm_journal_order *order,
			   int64_t wall_ms);

/* Records new problems, or that none is left. True if pm_journal_flush() should follow. */
bool pm_journal_note_problems(struct pm_manager *manager);

/* Starts the job that loads the file, if need be, and appends to it. Does not wait. */
void pm_journal_flush(struct pm_manager *manager);

/* When no more events can come: starts the job that marks the file as closed cleanly. */
void pm_journal_close(struct pm_manager *manager);

/*
 * The command "events [N]", for people, or "events after SEQ", which gives the journal's encoding.
 * It changes nothing, so any caller may run it.
 */
bool pm_events_command(struct pm_manager *manager, char *argument, FILE *out,
		       struct pm_error *error);

#endif
