/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf events": what happened, and a hook for each event. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../common/clock.h"
#include "../common/command.h"
#include "../common/stop.h"
#include "../common/terminal.h"
#include "../history/span.h"
#include "choice.h"
#include "cursor.h"
#include "handover.h"
#include "osmperfmgr/health/journal_events.h"

#define DEFAULT_POLL_MS 500
#define DEFAULT_HOOK_MS 30000

static const struct option_spec
	option_follow = { "follow", NULL, "wait for more events, also while the manager is away" },
	option_exec = { "exec", "CMD", "run CMD in sh for each event" },
	option_exec_timeout = { "exec-timeout", "TIME", "end CMD after this (default 30s)" },
	option_cursor_file = { "cursor-file", "FILE", "go on from where the last run stopped" },
	option_poll = { "interval", "TIME", "between looks for new events (default 500ms)" };

struct events {
	const struct request *request;
	bool follows, prints;
	uint32_t places; /* FROM_JOURNAL, FROM_RECORD or both */
	uint64_t poll_ms;
	int64_t until_ms;
	struct event_choice choice;
	struct handover handover;
	struct feed feed;
	struct cursor cursor;
	struct pm_field_choice fields;
	struct pm_records records;
	bool begun, failed;
	struct pm_error trouble, cursor_trouble; /* as last reported */
};

static bool given(const struct request *request, uint32_t span_option)
{
	return request_option(request, &span_options[span_option]);
}

/* Scripts rely on these keys: add at the end, and never rename. */
static void event_fields(struct pm_records *records, const void *item)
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

/* The heading waits for the first row or the end, so that a failure prints nothing. */
static void begin_output(struct events *events)
{
	enum pm_syntax syntax = request_syntax(events->request);

	if (events->begun || !events->prints)
		return;
	events->begun = true;
	if (events->request->output == OUTPUT_TABLE)
		fputs(PM_JOURNAL_HEADING, stdout);
	else
		pm_records_begin(&events->records, stdout,
				 syntax == PM_JSON && events->follows ? PM_JSON_LINES : syntax,
				 event_fields, &events->fields);
}

static bool output_works(void)
{
	return !ferror(stdout);
}

static void print(struct events *events, const struct pm_journal_entry *entry)
{
	begin_output(events);
	if (events->request->output == OUTPUT_TABLE)
		pm_journal_print(stdout, pm_human_time(entry->time_ms).text, entry);
	else
		pm_records_add(&events->records, entry);
}

/* The cursor never passes an event that has not reached the output and the hook. */
static void save_cursor(struct events *events)
{
	struct pm_error error = { "" };

	if (events->handover.holds_events || fflush(stdout) || !output_works())
		return;
	events->failed |= !cursor_save(&events->cursor, events->feed.at, &error);
	report_change(&events->cursor_trouble, &error, "; events may be repeated after a restart",
		      "the cursor is saved again");
}

static bool run_hook(struct events *events, const struct pm_journal_entry *entry)
{
	if (!handover_add(&events->handover, entry))
		return false;
	save_cursor(events);
	return true;
}

static bool deliver(void *context, const struct pm_journal_entry *entry)
{
	struct events *events = context;
	bool gap = !strcmp(entry->event, PM_GAP_EVENT);

	/* A gap has the time at which it ends. */
	if (stop_asked() || (!gap && entry->time_ms > (uint64_t)events->until_ms))
		return false;
	if (!event_is_chosen(&events->choice, entry))
		return true;
	if (events->prints)
		print(events, entry);
	return output_works() && (!events->handover.hook.command || run_hook(events, entry));
}

static bool deliver_recorded(void *context, const struct pm_journal_entry *entry)
{
	struct events *events = context;

	events->feed.at = (struct position){ entry->seq, entry->time_ms };
	return deliver(events, entry);
}

static bool read_journal(struct events *events, struct pm_error *error)
{
	if (!feed_read(&events->feed, error))
		return false;
	if (events->feed.never_enabled)
		fputs("osmperf: the manager opens its journal when it is first enabled\n", stderr);
	return true;
}

/* The default history reaches further back than the journal, but its recorder may have stopped. */
static bool read_record(struct events *events, struct pm_error *error)
{
	const struct request *request = events->request;
	struct pm_error ignored;

	if (events->places == FROM_RECORD)
		return span_events(request, deliver_recorded, events, error);
	if (!span_events(request, deliver_recorded, events, error)) {
		if (!read_journal(events, &ignored))
			return false;
		fprintf(stderr, "osmperf: %s; using the manager's journal\n", error->text);
		*error->text = '\0';
	} else if (!given(request, SPAN_UNTIL)) {
		feed_read(&events->feed, &ignored);
	}
	return true;
}

static int list(struct events *events, struct pm_error *error)
{
	if (!(events->places & FROM_RECORD ? read_record(events, error) :
					     read_journal(events, error)))
		return EXIT_FAILURE;
	begin_output(events);
	if (events->prints && events->request->output != OUTPUT_TABLE)
		pm_records_end(&events->records);
	handover_finish(&events->handover);
	save_cursor(events);
	return events->failed || events->handover.failed || stop_asked() ? EXIT_FAILURE :
									   EXIT_SUCCESS;
}

static int follow(struct events *events)
{
	begin_output(events);
	for (int64_t pause_ms = 0; output_works() && !stop_asked_within(pause_ms);
	     pause_ms = (int64_t)events->poll_ms) {
		struct pm_error error = { "" };

		feed_read(&events->feed, &error);
		handover_flush(&events->handover);
		save_cursor(events);
		report_change(&events->trouble, &error, "; waiting", "the manager answers again");
	}
	return EXIT_SUCCESS;
}

static bool choose_source(struct events *events, struct pm_error *error)
{
	const struct request *request = events->request;
	bool of_journal = events->follows || request_option(request, &option_cursor_file);

	if (of_journal && given(request, SPAN_HISTORY))
		return pm_fail(error, "--follow and --cursor-file do not work with --history");
	events->places = given(request, SPAN_HISTORY) ? FROM_RECORD : FROM_JOURNAL;
	if (request->span.asked && !of_journal && !request->source.socket &&
	    !request->source.file && !access(request->history, R_OK))
		events->places |= FROM_RECORD;
	return true;
}

static bool parse_options(struct events *events, const struct request *request,
			  struct pm_error *error)
{
	int64_t now_ms = wall_clock_ms(), since_ms = request->span.since_ms;

	events->follows = request_option(request, &option_follow);
	events->handover.hook.command = request_option(request, &option_exec);
	events->prints = !events->handover.hook.command || request_option(request, &option_format);
	events->until_ms = given(request, SPAN_UNTIL) ? request->span.until_ms : INT64_MAX;
	/* A new hook must not drain nodes for what happened last month. */
	if (events->follows && events->handover.hook.command && !given(request, SPAN_SINCE))
		since_ms = now_ms;
	if (events->follows && (given(request, SPAN_UNTIL) || since_ms > now_ms))
		return pm_fail(error, "--follow takes no --until, and no --since in the future");
	events->feed.at.time_ms = (uint64_t)since_ms;
	if (events->follows && request->source.file)
		return pm_fail(error, "--follow needs a running manager, not --file");
	if (events->handover.hook.command && !*events->handover.hook.command)
		return pm_fail(error, "--exec needs a command");
	return choose_source(events, error) &&
	       pm_fields_choose(&events->fields, event_fields,
				request_option(request, &option_fields), error) &&
	       request_duration(request, &option_poll, &events->poll_ms, error) &&
	       request_duration(request, &option_exec_timeout, &events->handover.hook.limit_ms,
				error);
}

static int run_events(const struct request *request, struct pm_error *error)
{
	struct events events = {
		.request = request,
		.poll_ms = DEFAULT_POLL_MS,
		.cursor = NO_CURSOR,
		.handover.hook = { .limit_ms = DEFAULT_HOOK_MS, .fields = event_fields },
		.feed = { .source = &request->source, .deliver = deliver, .context = &events },
	};
	int status = EXIT_FAILURE;

	if (!parse_options(&events, request, error))
		return EXIT_USAGE;
	if (events.follows || events.handover.hook.command)
		stop_signals_catch();
	if (event_choice_make(&events.choice, request, events.places, error) &&
	    cursor_open(&events.cursor, request_option(request, &option_cursor_file),
			&events.feed.at, error) &&
	    handover_open(&events.handover, events.cursor.file.path, events.follows, error))
		status = events.follows ? follow(&events) : list(&events, error);
	handover_close(&events.handover);
	cursor_close(&events.cursor);
	event_choice_free(&events.choice);
	return status;
}

const struct command events_command = {
	.name = "events",
	.operands = "[PATTERN[:PORT]]",
	.summary = "list what happened, or run a hook for each event",
	.more = "CMD gets each JSON key as a variable: OSMPERF_EVENT, OSMPERF_NAME and so on.\n"
		"If it exits 75, it is run again later for that event.\n"
		"--follow --exec begins with the next event, unless --since or a cursor is given.\n",
	.run = run_events,
	.options = OPTIONS(SPAN, &option_follow, &option_exec, &option_exec_timeout,
			   &option_cursor_file, &option_poll, ANY_SOURCE),
	.outputs = RECORDS,
};
