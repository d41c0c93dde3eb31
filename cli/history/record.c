/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf record": follows the manager, and keeps its history. */
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../common/clock.h"
#include "../common/command.h"
#include "../common/feed.h"
#include "../common/stop.h"
#include "../common/terminal.h"
#include "osmperfmgr/report/humanize.h"
#include "recorder.h"
#include "store/past_routes.h"

#define DEFAULT_KEEP_MS (30 * DAY_MS)
#define LONGEST_KEEP_MS (3660 * DAY_MS)
#define DEFAULT_BYTES (INT64_C(2) << 30)
#define FEWEST_BYTES (INT64_C(1) << 20)
#define DEFAULT_SAMPLE_MS 60000

/* Asking for the status costs the manager next to nothing, and a clear may come at any time. */
#define LONGEST_POLL_MS 1000

/* The manager follows a step of the clock only to the second. */
#define SAME_CLOCK_MS 2000

static const struct option_spec option_sample = { "interval", "TIME",
						  "the least time between samples (default 1m)" },
				option_keep = { "keep", "TIME",
						"how long the history is (default 30d)" },
				option_max_size = { "max-size", "SIZE",
						    "of the file, such as 500M (default 2G)" };

struct session {
	const struct source *source;
	struct recorder recorder;
	int64_t boot;
	bool displaced;	     /* the recorder has closed its file, and waits to open what is there */
	bool follows_routes; /* the last poll saw them, so no version has been missed */
	struct stat file_seen; /* what was at its path at the last look */
	/* As last reported. */
	struct pm_error file_trouble, clock_trouble, manager_trouble, sample_trouble, event_trouble,
		route_trouble;
};

/* The first digits of the kernel's random id for this boot, or 0. */
static int64_t boot_id(void)
{
	FILE *in = fopen("/proc/sys/kernel/random/boot_id", "re");
	char text[16] = "";

	if (!in)
		return 0;

	int64_t id = fgets(text, sizeof(text), in) ? strtoll(text, NULL, 16) : 0;

	fclose(in);
	return id;
}

/* Uses our own clock, or the answer's time if the clock was stepped while we waited for it. */
static bool follow_clock(struct session *session, const struct pm_db *answer,
			 int64_t asked_uptime_ms, struct pm_error *error)
{
	struct clock_reading now = { wall_clock_ms(), clock_ms(CLOCK_BOOTTIME), session->boot };
	int64_t taken_ms = (int64_t)answer->stat[PM_STAT_TAKEN_MS];

	if (taken_ms > now.wall_ms + SAME_CLOCK_MS ||
	    taken_ms < now.wall_ms - (now.uptime_ms - asked_uptime_ms) - SAME_CLOCK_MS)
		now.wall_ms = taken_ms;
	return recorder_set_clock(&session->recorder, now, error);
}

static void report_clock(struct session *session)
{
	int64_t lead_ms = session->recorder.timeline.lead_ms;
	struct pm_error error = { "" };

	if (lead_ms)
		pm_fail(&error, "the clock is %s behind the history", pm_human_age(lead_ms).text);
	report_change(&session->clock_trouble, &error, "; dates go on from the last sample",
		      "dates follow the clock again");
}

static void take_sample(struct session *session, struct pm_error *error)
{
	struct recorder *recorder = &session->recorder;
	int64_t asked_ms = clock_ms(CLOCK_BOOTTIME);
	struct pm_db *db = source_load(session->source, error);

	/* Another manager may have answered this time. */
	if (db && follow_clock(session, db, asked_ms, error) && recorder_wants(recorder, db))
		recorder_add(recorder, db, recorder->timeline.now_ms, error);
	else
		pm_db_destroy(db);
}

/* Another manager has its own numbers for the events, so only their time tells what is new. */
static struct position position_in(struct recorder *recorder, uint64_t manager)
{
	const struct timeline *timeline = &recorder->timeline;
	struct store *store = &recorder->store;
	struct position at = { (uint64_t)STORE_RUN(store, "SELECT seq FROM journal"),
			       (uint64_t)STORE_RUN(store, "SELECT time_ms FROM journal") };
	uint64_t followed = (uint64_t)STORE_RUN(store, "SELECT manager FROM journal");

	if (!followed || followed == manager)
		return at;
	if (at.time_ms > (uint64_t)timeline->now_ms)
		at.time_ms = 0;
	return (struct position){ 0, 1 + PM_MAX(at.time_ms, (uint64_t)timeline->sampled_ms) };
}

/* The new events, and how far we have come, are one transaction. */
static bool store_events(struct recorder *recorder, const struct source *source, uint64_t manager,
			 struct pm_error *error)
{
	struct feed feed = { .source = source, .deliver = recorder_add_event, .context = recorder };
	struct store *store = &recorder->store;

	STORE_RUN(store, "BEGIN");
	feed.at = position_in(recorder, manager);

	bool answered = store->failed || feed_read(&feed, error);

	STORE_RUN(store,
		  "UPDATE journal SET manager = ?1, seq = ?2, time_ms = ?3"
		  " WHERE manager != ?1 OR seq != ?2 OR time_ms != ?3",
		  (int64_t)manager, (int64_t)feed.at.seq, (int64_t)feed.at.time_ms);
	return store_commit(store, error) && answered;
}

static void take_events(struct session *session, uint64_t manager)
{
	struct pm_error error = { "" };

	store_events(&session->recorder, session->source, manager, &error);
	report_change(&session->event_trouble, &error, "; events are not being stored",
		      "events are stored again");
}

/* While we were away, or if they cannot be had, the routes may have been any. */
static void take_routes(struct session *session, uint64_t version)
{
	struct recorder *recorder = &session->recorder;
	struct store *store = &recorder->store;
	uint64_t stored = past_routes_version(store);
	struct route_tables tables = { 0 };
	struct pm_error error = { "" };

	if (version != stored) {
		int64_t time_ms = timeline_date_event(&recorder->timeline,
						      (int64_t)PM_MIN(version, STORE_LATEST_MS));
		bool known = version && source_routes(&tables, session->source, &error);

		STORE_RUN(store, "BEGIN");
		if (stored && (!known || !session->follows_routes))
			past_routes_insert(store,
					   version && session->follows_routes ?
						   time_ms :
						   recorder->last.time_ms,
					   0, (struct route_tables){ 0 });
		if (known)
			past_routes_insert(store, time_ms, version, tables);
		store_commit(store, &error);
		free(tables.bytes);
	}
	session->follows_routes = !*error.text;
	report_change(&session->route_trouble, &error, "; routes are not being stored",
		      "routes are stored again");
}

static void poll_manager(struct session *session)
{
	struct pm_error error = { "" };
	int64_t asked_ms = clock_ms(CLOCK_BOOTTIME);
	struct pm_db *status = source_load_status(session->source, &error);

	report_change(&session->manager_trouble, &error, "; waiting", "the manager answers");
	session->recorder.interrupted |= !status || !status->stat[PM_STAT_ENABLED];
	session->follows_routes &= status != NULL;
	if (!status)
		return;
	if (follow_clock(session, status, asked_ms, &error)) {
		report_clock(session);
		take_routes(session, status->stat[PM_STAT_ROUTES_MS]);
		take_events(session, status->stat[PM_STAT_PORT_GUID]);
		if (recorder_wants(&session->recorder, status))
			take_sample(session, &error);
	}
	report_change(&session->sample_trouble, &error, "; trying again",
		      "samples are stored again");
	store_flush(&session->recorder.store);
	pm_db_destroy(status);
}

/* In a service this fails and we exit; systemd then makes the folder as it restarts us. */
static bool make_folder(const char *path, struct pm_error *error)
{
	char copy[PATH_MAX];

	snprintf(copy, sizeof(copy), "%s", path);

	const char *folder = dirname(copy);

	return !mkdir(folder, 0750) || errno == EEXIST ||
	       pm_fail(error, "%s is gone, and cannot be made again: %s", folder, strerror(errno));
}

/* Waits until the file stops changing, as it may be half of a copy. False if we must exit. */
static bool reopen(struct session *session, struct pm_error *error)
{
	struct recorder *recorder = &session->recorder;
	const char *path = recorder->store.path;
	struct stat before = session->file_seen;
	struct pm_error trouble = { "" };

	if (stat(path, &session->file_seen))
		session->file_seen = (struct stat){ 0 };
	if (!store_same_contents(&before, &session->file_seen))
		return true;
	if (!make_folder(path, error))
		return false;
	session->displaced =
		!recorder_open(recorder, path, recorder->limits, recorder->interval_ms, &trouble);
	if (session->displaced)
		recorder_close(recorder);
	report_change(&session->file_trouble, &trouble, "; nothing is being recorded",
		      "recording goes on in the file that is there now");
	return true;
}

static bool poll_once(struct session *session, struct pm_error *error)
{
	struct store *store = &session->recorder.store;
	struct pm_error trouble;

	if (session->displaced)
		return reopen(session, error);

	const char *displacement = store_displaced(store);

	if (!displacement) {
		poll_manager(session);
		return true;
	}
	pm_fail(&trouble, "%s %s", store->path, displacement);
	report_change(&session->file_trouble, &trouble, "", "");
	recorder_close(&session->recorder);
	session->displaced = true;
	return true;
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
	struct session session = { .source = &request->source, .boot = boot_id() };
	uint64_t interval_ms = DEFAULT_SAMPLE_MS;
	struct limits limits = { DEFAULT_KEEP_MS, DEFAULT_BYTES };

	if (!parse_limits(request, &limits, error) ||
	    !request_duration(request, &option_sample, &interval_ms, error))
		return EXIT_USAGE;
	/* A limit on the size of files is one more kind of full disk. */
	signal(SIGXFSZ, SIG_IGN);
	stop_signals_catch();

	bool works = recorder_open(&session.recorder, request->history, limits, interval_ms, error);

	for (int64_t pause_ms = 0; works && !stop_asked_within(pause_ms);
	     pause_ms = (int64_t)PM_MIN(interval_ms, LONGEST_POLL_MS))
		works = poll_once(&session, error);
	recorder_close(&session.recorder);
	return works ? EXIT_SUCCESS : EXIT_FAILURE;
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
