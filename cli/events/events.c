/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf events": what happened, and a hook for each event. */
#include <stdlib.h>

#include "../common/clock.h"
#include "../common/command.h"
#include "../common/stop.h"
#include "../common/terminal.h"
#include "choice.h"
#include "cursor.h"
#include "handover.h"
#include "listing.h"
#include "osmperfmgr/health/journal_events.h"

#define DEFAULT_POLL_MS 500
#define DEFAULT_HOOK_MS 30000

static const struct option_spec
	option_last = { "limit", "N", "only the last N events; 0 for all" },
	option_follow = { "follow", NULL, "wait for more events, also while the manager is away" },
	option_exec = { "exec", "CMD", "run CMD in sh for each event" },
	option_exec_timeout = { "exec-timeout", "TIME", "end CMD after this (default 30s)" },
	option_cursor_file = { "cursor-file", "FILE", "go on from where the last run stopped" },
	option_poll = { "interval", "TIME", "between looks for new events (default 500ms)" };

/* A run that follows the journal, runs a hook or keeps a cursor. listing.c has the plain list. */
struct events {
	const struct request *request;
	bool follows, prints;
	uint64_t poll_ms;
	struct event_choice choice;
	struct handover handover;
	struct feed feed;
	struct cursor cursor;
	struct pm_field_choice fields;
	struct pm_records records;
	bool begun, failed;
	bool halted; /* a listed event was not delivered, so no later one may be */
	struct pm_error trouble, cursor_trouble; /* as last reported */
};

static bool given(const struct request *request, uint32_t span_option)
{
	return request_option(request, &span_options[span_option]);
}

static bool reads_only_journal(const struct request *request)
{
	return request_option(request, &option_follow) ||
	       request_option(request, &option_cursor_file);
}

static bool only_lists(const struct request *request)
{
	return !reads_only_journal(request) && !request_option(request, &option_exec);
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

	if (events->handover.holds_events || fflush(stdout) || ferror(stdout))
		return;
	events->failed |= !cursor_save(&events->cursor, events->feed.at, &error);
	report_change(&events->cursor_trouble, &error, "; events may be repeated after a restart",
		      "the cursor is saved again");
}

static bool deliver(void *context, const struct pm_journal_entry *entry)
{
	struct events *events = context;

	if (stop_asked() || event_is_after(entry, events_until_ms(events->request)))
		return false;
	if (!event_is_chosen(&events->choice, entry))
		return true;
	if (events->prints)
		print(events, entry);
	if (ferror(stdout))
		return false;
	if (!events->handover.hook.command)
		return true;
	if (!handover_add(&events->handover, entry))
		return false;
	save_cursor(events);
	return true;
}

static void deliver_row(void *context, const void *row)
{
	struct events *events = context;

	events->halted = events->halted || !deliver(events, row);
}

/* With no cursor, the hook gets the events that a plain list would have. */
static bool deliver_list(struct events *events, struct pm_error *error)
{
	struct result result;
	bool listed =
		result_open(&result, events->request) && events_list(events->request, &result);

	if (!result_close(&result))
		listed = pm_fail(&result.error, "out of memory");
	if (result.notes.size)
		fputs(result.notes.text, stderr);
	if (listed)
		result.rows.each(result.rows.source, deliver_row, events);
	*error = result.error;
	result_free(&result);
	return listed;
}

static int deliver_once(struct events *events, struct pm_error *error)
{
	if (!(events->cursor.file.path ? feed_read(&events->feed, error) :
					 deliver_list(events, error)))
		return EXIT_FAILURE;
	if (events->feed.never_enabled)
		fputs("osmperf: " NO_JOURNAL_YET "\n", stderr);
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
	for (int64_t pause_ms = 0; !ferror(stdout) && !stop_asked_within(pause_ms);
	     pause_ms = (int64_t)events->poll_ms) {
		struct pm_error error = { "" };

		feed_read(&events->feed, &error);
		handover_flush(&events->handover);
		save_cursor(events);
		report_change(&events->trouble, &error, "; waiting", "the manager answers again");
	}
	return EXIT_SUCCESS;
}

static bool parse_options(struct events *events, const struct request *request,
			  struct pm_error *error)
{
	int64_t now_ms = wall_clock_ms(), since_ms = request->span.since_ms;

	events->follows = request_option(request, &option_follow);
	events->handover.hook.command = request_option(request, &option_exec);
	events->prints = !events->handover.hook.command || request_option(request, &option_format);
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
	if (reads_only_journal(request) && given(request, SPAN_HISTORY))
		return pm_fail(error, "--follow and --cursor-file do not work with --history");
	if (reads_only_journal(request) && request->has_limit)
		return pm_fail(error, "--follow and --cursor-file do not work with --limit");
	return pm_fields_choose(&events->fields, event_fields,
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
	if (only_lists(request))
		return terminal_query(request, error);
	if (events.follows || events.handover.hook.command)
		stop_signals_catch();
	if ((!reads_only_journal(request) ||
	     event_choice_make(&events.choice, request, FROM_JOURNAL, error)) &&
	    cursor_open(&events.cursor, request_option(request, &option_cursor_file),
			&events.feed.at, error) &&
	    handover_open(&events.handover, events.cursor.file.path, events.follows, error))
		status = events.follows ? follow(&events) : deliver_once(&events, error);
	handover_close(&events.handover);
	cursor_close(&events.cursor);
	event_choice_free(&events.choice);
	return status;
}

static bool query_events(const struct request *request, struct result *result)
{
	if (only_lists(request))
		return events_list(request, result);
	result->status = EXIT_USAGE;
	return pm_fail(&result->error, "a query can only list the events");
}

const struct command events_command = {
	.name = "events",
	.operands = "[PATTERN[:PORT]]",
	.summary = "list what happened, or run a hook for each event",
	.more = "CMD gets each JSON key as a variable: OSMPERF_EVENT, OSMPERF_NAME and so on.\n"
		"If it exits 75, it is run again later for that event.\n"
		"--follow --exec begins with the next event, unless --since or a cursor is given.\n",
	.query = query_events,
	.run = run_events,
	.options = OPTIONS(SPAN, &option_last, &option_follow, &option_exec, &option_exec_timeout,
			   &option_cursor_file, &option_poll, ANY_SOURCE),
	.outputs = RECORDS,
};
