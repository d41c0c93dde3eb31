/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "choice.h"

#include <stdlib.h>
#include <string.h>

#include "../history/span.h"

static bool end_is_chosen(const struct event_choice *choice, const struct pm_journal_port *end)
{
	const struct pm_node *node = choice->chosen ? pm_db_find(choice->db, end->guid) : NULL;
	const struct pm_port *port = node ? pm_node_port(choice->db, node, end->number) : NULL;

	if (port && choice->chosen[port - choice->db->ports] & ~PM_CHOSEN_FAR_END)
		return true;
	return end->guid && pm_pattern_matches(choice->pattern, end->name, end->guid, end->number);
}

bool event_is_chosen(const struct event_choice *choice, const struct pm_journal_entry *entry)
{
	return !choice->pattern || !entry->end[0].guid || end_is_chosen(choice, &entry->end[0]) ||
	       end_is_chosen(choice, &entry->end[1]);
}

bool event_is_after(const struct pm_journal_entry *entry, uint64_t until_ms)
{
	return entry->time_ms > until_ms && strcmp(entry->event, PM_GAP_EVENT) != 0;
}

struct search {
	const struct event_choice *choice;
	bool found;
};

static bool stop_at_chosen(void *context, const struct pm_journal_entry *entry)
{
	struct search *search = context;

	search->found = entry->end[0].guid && event_is_chosen(search->choice, entry);
	return !search->found;
}

/* The pattern may name a node that only its events remember: one renamed or forgotten since. */
static bool may_have_event(const struct event_choice *choice, const struct request *request,
			   uint32_t places)
{
	struct search search = { .choice = choice };
	struct feed feed = { .source = &request->source,
			     .deliver = stop_at_chosen,
			     .context = &search };
	struct pm_error ignored;

	if (places & FROM_HISTORY)
		span_events(request, NULL, stop_at_chosen, &search, &ignored);
	if (search.found || !(places & FROM_JOURNAL))
		return search.found;
	return feed_read(&feed, &ignored) ? search.found : !(places & FROM_HISTORY);
}

/* Sets the error only if the DB, which may be NULL, has nodes and none of them is chosen. */
static void choose_in(struct event_choice *choice, const char *pattern, const struct pm_db *db,
		      struct pm_error *error)
{
	choice->db = db;
	if (db && db->node_count)
		choice->chosen = pm_choose(db, pattern, error);
}

bool event_choice_make(struct event_choice *choice, const struct request *request, uint32_t places,
		       struct pm_error *error)
{
	const char *pattern = request->operand[0];
	struct pm_error ignored, unknown = { "" };

	*choice = (struct event_choice){ 0 };
	if (!pattern)
		return true;
	choice->pattern = pm_pattern_parse(pattern, error);
	if (!choice->pattern)
		return false;
	if (places & FROM_JOURNAL) {
		choice->loaded = request->db ? NULL : source_load(&request->source, &ignored);
		choose_in(choice, pattern, request->db ? request->db : choice->loaded, &unknown);
	}
	if (places & FROM_HISTORY && !choice->chosen) {
		pm_db_destroy(choice->loaded);
		choice->loaded = span_last_fabric(request);
		choose_in(choice, pattern, choice->loaded, &unknown);
	}
	/* A follower may start before its manager, or before that has seen the fabric. */
	return choice->chosen || !*unknown.text || may_have_event(choice, request, places) ||
	       pm_fail(error, "%s", unknown.text);
}

void event_choice_free(struct event_choice *choice)
{
	pm_pattern_free(choice->pattern);
	pm_db_destroy(choice->loaded);
	free(choice->chosen);
}
