/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "choice.h"

#include <stdlib.h>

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

struct search {
	const struct event_choice *choice;
	bool found;
};

static bool look_at(void *context, const struct pm_journal_entry *entry)
{
	struct search *search = context;

	search->found = entry->end[0].guid && event_is_chosen(search->choice, entry);
	return !search->found;
}

/* A node may have been renamed or forgotten since. */
static bool may_be_in_journal(const struct event_choice *choice, const struct source *source)
{
	struct search search = { .choice = choice };
	struct feed feed = { .source = source, .deliver = look_at, .context = &search };
	struct pm_error ignored;

	return !feed_read(&feed, &ignored) || search.found;
}

bool event_choice_make(struct event_choice *choice, const char *pattern,
		       const struct source *source, struct pm_error *error)
{
	struct pm_error why;

	*choice = (struct event_choice){ 0 };
	if (!pattern)
		return true;
	choice->pattern = pm_pattern_parse(pattern, error);
	if (!choice->pattern)
		return false;
	/* A follower may start before its manager, or before that has seen the fabric. */
	choice->db = source_load(source, &why);
	if (!choice->db || !choice->db->node_count)
		return true;
	choice->chosen = pm_choose(choice->db, pattern, &why);
	if (!choice->chosen && !may_be_in_journal(choice, source))
		choice->unknown = why;
	return true;
}

void event_choice_free(struct event_choice *choice)
{
	pm_pattern_free(choice->pattern);
	pm_db_destroy(choice->db);
	free(choice->chosen);
}
