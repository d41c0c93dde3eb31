/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The history's copy of the manager's journal. */
#ifndef CLI_HISTORY_PAST_EVENTS_H
#define CLI_HISTORY_PAST_EVENTS_H

#include "osmperfmgr/health/journal.h"
#include "store.h"

bool past_event_insert(struct store *store, const struct pm_journal_entry *entry, int64_t time_ms);

/* Those after since_ms and up to until_ms, oldest first, until "visit" returns false. */
void past_events_each(struct store *store, int64_t since_ms, int64_t until_ms, pm_entry_fn *visit,
		      void *context);

#endif
