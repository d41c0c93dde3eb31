/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gives events to the hook, singly or in batches, and runs it again if it asks for that. */
#ifndef CLI_EVENTS_HANDOVER_H
#define CLI_EVENTS_HANDOVER_H

#include "osmperfmgr/health/journal.h"

#include "hook.h"

struct handover {
	struct hook hook;
	bool follows;	     /* otherwise a hook is run again for no longer than its time limit */
	bool holds_events;   /* the hook has not taken them yet, so the cursor must not pass them */
	bool has_new_events; /* the batch has grown since the last run */
	bool needs_rerun;    /* at due_ms, even if no event comes */
	bool failed, gave_up;
	int64_t pause_ms, due_ms;
};

/* The hook's command, limit and fields are set before. With no command, all of these do nothing. */
bool handover_open(struct handover *handover, const char *cursor_file, bool follows,
		   struct pm_error *error);
void handover_close(struct handover *handover);

/* False if the event has to come again. */
bool handover_add(struct handover *handover, const struct pm_journal_entry *entry);

/* Runs a hook that takes batches, if it has new events or its next run is due. */
void handover_flush(struct handover *handover);

/* The same, until it has no work left or its time limit has passed. */
void handover_finish(struct handover *handover);

#endif
