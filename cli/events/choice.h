/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The events that a pattern chooses. */
#ifndef CLI_EVENTS_CHOICE_H
#define CLI_EVENTS_CHOICE_H

#include "osmperfmgr/fabric/selection.h"

#include "../common/feed.h"
#include "../common/request.h"

/* All zeros chooses every event. */
struct event_choice {
	struct pm_pattern *pattern;
	/* An event has no LID or port GUID, so those are looked up once. NULL if that failed. */
	const struct pm_db *db;
	uint8_t *chosen;
	struct pm_db *loaded; /* "db", unless that is the request's */
};

/* Where the events come from: one or both. */
enum { FROM_JOURNAL = 1 << 0, FROM_HISTORY = 1 << 1 };

/*
 * False if the request's pattern is bad, or those places have no such node and no event of one.
 * event_choice_free() follows in either case.
 */
bool event_choice_make(struct event_choice *choice, const struct request *request, uint32_t places,
		       struct pm_error *error);
void event_choice_free(struct event_choice *choice);

/* Either end will do. An event of no port, such as a gap, concerns every choice. */
bool event_is_chosen(const struct event_choice *choice, const struct pm_journal_entry *entry);

/* Never true of a gap, which is dated at its end and may have begun long before. */
bool event_is_after(const struct pm_journal_entry *entry, uint64_t until_ms);

#endif
