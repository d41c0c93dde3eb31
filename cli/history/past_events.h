/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The history's copy of the manager's journal. */
#ifndef CLI_HISTORY_PAST_EVENTS_H
#define CLI_HISTORY_PAST_EVENTS_H

#include "../common/feed.h"
#include "store.h"

/* Stores the events that are new, and how far we have come, in one transaction. */
bool past_events_follow(struct store *store, const struct source *source, uint64_t manager,
			struct pm_error *error);

/* Those after since_ms and up to until_ms, oldest first, until "visit" returns false. */
void past_events_each(struct store *store, int64_t since_ms, int64_t until_ms, pm_entry_fn *visit,
		      void *context);

#endif
