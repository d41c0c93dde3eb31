/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "handover.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../common/clock.h"
#include "../common/stop.h"

#define BATCH_LINE "\n# osmperf: batch\n"
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 8000

/*
 * A script asks for batches with a line near its top. The command must be just its path, since a
 * wrapper around it would expect the variables.
 */
static bool asks_for_batches(const char *command)
{
	char head[4096] = "";
	struct stat status;
	bool is_file = strchr(command, '/') && !stat(command, &status) && S_ISREG(status.st_mode);
	FILE *script = is_file ? fopen(command, "re") : NULL;

	if (!script)
		return false;

	bool asks = fread(head, 1, sizeof(head) - 1, script) && strstr(head, BATCH_LINE);

	fclose(script);
	return asks;
}

bool handover_open(struct handover *handover, const char *cursor_file, bool follows,
		   struct pm_error *error)
{
	struct hook *hook = &handover->hook;

	handover->follows = follows;
	if (!hook->command || !asks_for_batches(hook->command))
		return true;
	/* Run it once at the start: it may have work left from before a restart. */
	handover->needs_rerun = true;
	hook->cursor_file = cursor_file;
	hook->batch = fdopen(memfd_create("events", MFD_CLOEXEC), "a");
	return hook->batch || pm_fail(error, "cannot collect events for the hook: %m");
}

void handover_close(struct handover *handover)
{
	if (handover->hook.batch)
		fclose(handover->hook.batch);
}

static void schedule_rerun(struct handover *handover)
{
	handover->pause_ms =
		PM_MIN(PM_MAX(2 * handover->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
	handover->due_ms = monotonic_ms() + handover->pause_ms;
}

/* False if we are to stop, or have tried for long enough. */
static bool await_next_run(struct handover *handover, int64_t began_ms)
{
	if (!handover->follows && handover->due_ms - began_ms > (int64_t)handover->hook.limit_ms) {
		fputs("osmperf: the hook still asks to be run again; giving up\n", stderr);
		handover->failed = handover->gave_up = true;
		return false;
	}
	return !stop_asked_within(handover->pause_ms);
}

static void complain(const struct pm_journal_entry *entry, const char *what)
{
	fprintf(stderr, "osmperf: the hook for event %" PRIu64 " %s: %s %s\n", entry->seq, what,
		entry->event, entry->description);
}

/* Later events wait, so that an alert's end never overtakes its beginning. */
static bool run_for_event(struct handover *handover, const struct pm_journal_entry *entry)
{
	int64_t began_ms = monotonic_ms();

	handover->pause_ms = 0;
	do {
		struct pm_error error = { "asks to be run again" };
		enum hook_outcome outcome = hook_run(&handover->hook, entry, &error);

		if (outcome == HOOK_DONE || outcome == HOOK_INTERRUPTED)
			return outcome == HOOK_DONE;
		if (outcome == HOOK_FAILED || !handover->pause_ms)
			complain(entry, error.text);
		if (outcome == HOOK_FAILED) {
			handover->failed = true;
			return true;
		}
		schedule_rerun(handover);
	} while (await_next_run(handover, began_ms));
	return false;
}

bool handover_add(struct handover *handover, const struct pm_journal_entry *entry)
{
	if (!handover->hook.batch)
		return !handover->gave_up && run_for_event(handover, entry);
	handover->holds_events = handover->has_new_events = true;
	if (hook_add_to_batch(&handover->hook, entry))
		return true;
	handover->failed = true;
	return false;
}

void handover_flush(struct handover *handover)
{
	FILE *batch = handover->hook.batch;
	struct pm_error error = { "cannot be given its events" };

	if (handover->has_new_events)
		handover->pause_ms = 0;
	else if (!handover->needs_rerun || monotonic_ms() < handover->due_ms)
		return;

	enum hook_outcome outcome =
		fflush(batch) ? HOOK_NOT_STARTED : hook_run(&handover->hook, NULL, &error);

	if (outcome == HOOK_DONE || outcome == HOOK_AGAIN)
		handover->holds_events = ftruncate(fileno(batch), 0);
	else if (outcome != HOOK_INTERRUPTED)
		fprintf(stderr, "osmperf: the hook %s; it will get its events again\n", error.text);
	handover->has_new_events = false;
	handover->needs_rerun = outcome != HOOK_DONE;
	schedule_rerun(handover);
}

void handover_finish(struct handover *handover)
{
	int64_t began_ms = monotonic_ms();

	do
		handover_flush(handover);
	while (handover->needs_rerun && await_next_run(handover, began_ms));
}
