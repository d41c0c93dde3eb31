/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf record": follows the manager, and keeps its history. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../common/clock.h"
#include "../common/command.h"
#include "../common/feed.h"
#include "../common/stop.h"
#include "../common/terminal.h"
#include "recorder.h"
#include "store/past_events.h"

#define DEFAULT_KEEP_MS (30 * DAY_MS)
#define LONGEST_KEEP_MS (3660 * DAY_MS)
#define DEFAULT_BYTES (INT64_C(2) << 30)
#define FEWEST_BYTES (INT64_C(1) << 20)
#define DEFAULT_SAMPLE_MS 60000

/* Asking for the status costs the manager next to nothing, and a clear may come at any time. */
#define LONGEST_POLL_MS 1000

static const struct option_spec option_sample = { "interval", "TIME",
						  "the least time between samples (default 1m)" },
				option_keep = { "keep", "TIME",
						"how long the history is (default 30d)" },
				option_max_size = { "max-size", "SIZE",
						    "of the file, such as 500M (default 2G)" };

struct following {
	const struct source *source;
	struct recorder recorder;
	int64_t began_ms, began_uptime_ms;
	struct pm_error manager_trouble, sample_trouble, event_trouble; /* as last reported */
};

/* A clock that leaps ahead must not make all of the history old. */
static int64_t trusted_now_ms(const struct following *following)
{
	return PM_MIN(wall_clock_ms(),
		      following->began_ms + clock_ms(CLOCK_BOOTTIME) - following->began_uptime_ms);
}

static void take_sample(struct following *following)
{
	struct recorder *recorder = &following->recorder;
	struct pm_error error = { "" };
	struct pm_db *db = source_load(following->source, &error);

	/* Another manager may have answered this time. */
	if (db && recorder_wants(recorder, db))
		recorder_add(recorder, db, trusted_now_ms(following), &error);
	else
		pm_db_destroy(db);
	report_change(&following->sample_trouble, &error, "; trying again",
		      "samples are stored again");
}

/* Another manager has its own numbers for the events, so only their time tells what is new. */
static struct position position_in(struct store *store, uint64_t manager)
{
	struct position at = { (uint64_t)STORE_RUN(store, "SELECT seq FROM journal"),
			       (uint64_t)STORE_RUN(store, "SELECT time_ms FROM journal") };
	uint64_t followed = (uint64_t)STORE_RUN(store, "SELECT manager FROM journal");

	if (!followed || followed == manager)
		return at;
	return (struct position){ 0, 1 + PM_MAX(at.time_ms,
						(uint64_t)sample_until(store, INT64_MAX).time_ms) };
}

/* The new events, and how far we have come, are one transaction. */
static bool store_events(struct store *store, const struct source *source, uint64_t manager,
			 struct pm_error *error)
{
	struct feed feed = { .source = source, .deliver = past_event_insert, .context = store };

	STORE_RUN(store, "BEGIN");
	feed.at = position_in(store, manager);

	bool answered = store->failed || feed_read(&feed, error);

	STORE_RUN(store,
		  "UPDATE journal SET manager = ?1, seq = ?2, time_ms = ?3"
		  " WHERE manager != ?1 OR seq != ?2 OR time_ms != ?3",
		  (int64_t)manager, (int64_t)feed.at.seq, (int64_t)feed.at.time_ms);
	return store_commit(store, error) && answered;
}

static void take_events(struct following *following, uint64_t manager)
{
	struct pm_error error = { "" };

	store_events(&following->recorder.store, following->source, manager, &error);
	report_change(&following->event_trouble, &error, "; events are not being stored",
		      "events are stored again");
}

static void look(struct following *following)
{
	struct pm_error error = { "" };
	struct pm_db *status = source_load_status(following->source, &error);

	report_change(&following->manager_trouble, &error, "; waiting", "the manager answers");
	following->recorder.interrupted |= !status || !status->stat[PM_STAT_ENABLED];
	if (!status)
		return;
	/* Release 1.0.0 has no journal. */
	if (status->stat[PM_STAT_EDITION])
		take_events(following, status->stat[PM_STAT_PORT_GUID]);
	if (recorder_wants(&following->recorder, status))
		take_sample(following);
	pm_db_destroy(status);
}

static bool parse_size(const char *text, int64_t *bytes)
{
	static const char units[] = "KMGT";
	char *rest;
	double number = strtod(text, &rest);

	rest += strspn(rest, " ");

	const char *unit = *rest ? strchr(units, *rest & ~('a' ^ 'A')) : NULL;

	if (unit && *unit) {
		number *= (double)PM_BIT(10 * (unit - units + 1));
		rest++;
	}
	if (!(number >= FEWEST_BYTES && number <= (double)PM_BIT(50)))
		return false;
	*bytes = (int64_t)number;
	return !*rest || !strcasecmp(rest, "B") || !strcasecmp(rest, "iB");
}

static bool parse_limits(const struct request *request, struct limits *limits,
			 struct pm_error *error)
{
	const char *keep = request_option(request, &option_keep);
	const char *size = request_option(request, &option_max_size);
	uint64_t keep_ms = (uint64_t)limits->keep_ms;

	/* A bare 30 would be seconds, and cost the whole history. */
	if (keep &&
	    (!pm_parse_duration(keep, 0, &keep_ms) || !keep_ms || keep_ms > LONGEST_KEEP_MS))
		return pm_fail(error, "--keep takes a time with its unit, up to 3660d, not \"%s\"",
			       keep);
	limits->keep_ms = (int64_t)keep_ms;
	return !size || parse_size(size, &limits->bytes) ||
	       pm_fail(error, "--max-size takes a size from 1M up, such as 500M, not \"%s\"", size);
}

static int run_record(const struct request *request, struct pm_error *error)
{
	struct following following = { .source = &request->source,
				       .began_ms = wall_clock_ms(),
				       .began_uptime_ms = clock_ms(CLOCK_BOOTTIME) };
	uint64_t interval_ms = DEFAULT_SAMPLE_MS;
	struct limits limits = { DEFAULT_KEEP_MS, DEFAULT_BYTES };

	if (!parse_limits(request, &limits, error) ||
	    !request_duration(request, &option_sample, &interval_ms, error))
		return EXIT_USAGE;
	/* A limit on the size of files is one more kind of full disk. */
	signal(SIGXFSZ, SIG_IGN);
	stop_signals_catch();

	bool opened =
		recorder_open(&following.recorder, request->history, limits, interval_ms, error);

	for (int64_t pause_ms = 0; opened && !stop_asked_within(pause_ms);
	     pause_ms = (int64_t)PM_MIN(interval_ms, LONGEST_POLL_MS))
		look(&following);
	recorder_close(&following.recorder);
	return opened ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.summary = "follow the manager and keep its history",
	.more = "It runs until it is stopped, and waits while there is no manager.\n"
		"\"systemctl enable --now osmperf-record\" runs it as a service.\n",
	.run = run_record,
	.options = OPTIONS(&span_options[SPAN_HISTORY], &option_sample, &option_keep,
			   &option_max_size, LIVE),
};
