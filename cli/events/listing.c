/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "listing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../history/span.h"
#include "choice.h"
#include "osmperfmgr/health/journal_events.h"

/* A copy of an event, which holds the texts that its entry points to. */
struct kept_event {
	struct kept_event *next;
	struct pm_journal_entry entry;
	char texts[];
};

struct listing {
	struct event_choice choice;
	struct feed feed;
	uint64_t until_ms;
	struct kept_event *first, *last;
	uint32_t count, limit;
	bool out_of_memory;
};

/* Scripts rely on these keys: add at the end, and never rename. */
void event_fields(struct pm_records *records, const void *item)
{
	const struct pm_journal_entry blank = { 0 }, *entry = item ? item : &blank;

	pm_field_number(records, "seq", entry->seq, entry->seq);
	pm_field_number(records, "time_ms", true, entry->time_ms);
	pm_field_text(records, "event", entry->event);
	pm_field_text(records, "alert", entry->alert);
	pm_field_text(records, "severity", entry->severity);
	pm_field_boolean(records, "silenced", entry->silenced);
	pm_field_number(records, "value", item && !strcmp(entry->event, PM_RAISED_EVENT),
			entry->value);
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(entry->end); i++) {
		const struct pm_journal_port *port = &entry->end[i];

		records->prefix = i ? "peer_" : NULL;
		pm_field_text(records, "name", port->name);
		pm_field_guid(records, "guid", port->guid);
		pm_field_number(records, "port", port->guid, port->number);
		pm_field_text(records, "node_type", port->node_type);
	}
	records->prefix = NULL;
	pm_field_text(records, "description", entry->description);
}

static struct kept_event *copy_event(struct pm_journal_entry entry)
{
	const char **texts[] = { &entry.event,	     &entry.alert,
				 &entry.severity,    &entry.description,
				 &entry.end[0].name, &entry.end[0].node_type,
				 &entry.end[1].name, &entry.end[1].node_type };
	size_t size = sizeof(struct kept_event);

	for (size_t i = 0; i < PM_ARRAY_SIZE(texts); i++)
		size += *texts[i] ? strlen(*texts[i]) + 1 : 0;

	struct kept_event *copy = calloc(1, size);

	if (!copy)
		return NULL;
	for (size_t i = 0, used = 0; i < PM_ARRAY_SIZE(texts); i++) {
		if (!*texts[i])
			continue;
		size = strlen(*texts[i]) + 1;
		*texts[i] = memcpy(copy->texts + used, *texts[i], size);
		used += size;
	}
	copy->entry = entry;
	return copy;
}

static void drop_first(struct listing *listing)
{
	struct kept_event *next = listing->first->next;

	free(listing->first);
	listing->first = next;
	listing->count--;
}

static bool keep_event(void *context, const struct pm_journal_entry *entry)
{
	struct listing *listing = context;

	if (event_is_after(entry, listing->until_ms))
		return false;
	if (!event_is_chosen(&listing->choice, entry))
		return true;

	struct kept_event *copy = copy_event(*entry);

	if (!copy) {
		listing->out_of_memory = true;
		return false;
	}
	*(listing->last ? &listing->last->next : &listing->first) = copy;
	listing->last = copy;
	if (++listing->count > listing->limit)
		drop_first(listing);
	return true;
}

/* Also moves the feed, so that the journal adds only the events that the history lacks. */
static bool keep_recorded_event(void *context, const struct pm_journal_entry *entry)
{
	struct listing *listing = context;

	listing->feed.at = (struct position){ entry->seq, entry->time_ms };
	return keep_event(listing, entry);
}

static void drop_events(void *context)
{
	struct listing *listing = context;

	while (listing->first)
		drop_first(listing);
	listing->last = NULL;
}

static bool read_journal(struct listing *listing, struct result *result, struct pm_error *error)
{
	if (!feed_read(&listing->feed, error))
		return false;
	if (listing->feed.never_enabled)
		result_note(result, NO_JOURNAL_YET);
	return true;
}

/* The default history reaches further back than the journal, but its recorder may have stopped. */
static bool read_both(struct listing *listing, struct result *result)
{
	struct position start = listing->feed.at;
	struct pm_error ignored;

	if (span_events(result->request, result->notes.stream, keep_recorded_event, listing,
			&result->error)) {
		if (!request_option(result->request, &span_options[SPAN_UNTIL]))
			feed_read(&listing->feed, &ignored);
		return true;
	}
	drop_events(listing);
	listing->feed.at = start;
	if (!read_journal(listing, result, &ignored))
		return false;
	result_note(result, "%s; using the manager's journal", result->error.text);
	*result->error.text = '\0';
	return true;
}

static bool read_events(struct listing *listing, uint32_t places, struct result *result)
{
	if (places == FROM_JOURNAL)
		return read_journal(listing, result, &result->error);
	if (places == FROM_HISTORY)
		return span_events(result->request, result->notes.stream, keep_event, listing,
				   &result->error);
	return read_both(listing, result);
}

/* The default history may be of another manager than one that the user has named. */
static uint32_t places_to_read(const struct request *request)
{
	if (request_option(request, &span_options[SPAN_HISTORY]))
		return FROM_HISTORY;
	if (!request->span.asked || request->source.socket || request->source.file ||
	    access(request->history, R_OK))
		return FROM_JOURNAL;
	return FROM_JOURNAL | FROM_HISTORY;
}

static bool each_event(const void *first, pm_row_fn *visit, void *context)
{
	for (const struct kept_event *event = first; event; event = event->next)
		visit(context, &event->entry);
	return true;
}

/* The columns have fixed widths, as on the console, so the table does not lay them out. */
static void write_line(struct pm_footnote *note, const void *row)
{
	const struct pm_journal_entry *entry = row;

	pm_journal_print(note->out, pm_human_time(entry->time_ms).text, entry);
}

uint64_t events_until_ms(const struct request *request)
{
	return request_option(request, &span_options[SPAN_UNTIL]) ?
		       (uint64_t)request->span.until_ms :
		       UINT64_MAX;
}

bool events_list(const struct request *request, struct result *result)
{
	struct listing *listing = result_allocate(result, 1, sizeof(*listing));
	uint32_t places = places_to_read(request);

	if (!listing)
		return false;
	result_keep(result, listing, drop_events);
	listing->limit = request->limit ? request->limit : UINT32_MAX;
	listing->until_ms = events_until_ms(request);
	listing->feed = (struct feed){ .source = &request->source,
				       .at.time_ms = (uint64_t)request->span.since_ms,
				       .deliver = keep_event,
				       .context = listing };

	bool read = event_choice_make(&listing->choice, request, places, &result->error) &&
		    read_events(listing, places, result);

	event_choice_free(&listing->choice);
	if (listing->out_of_memory)
		return pm_fail(&result->error, "out of memory");
	if (!read)
		return false;
	fputs(PM_JOURNAL_HEADING, result->above.stream);
	result->rows = (struct pm_rows){ .source = listing->first,
					 .each = each_event,
					 .fields = event_fields,
					 .notes = write_line };
	return true;
}
