/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Queries as a server would run them: from pairs of names and values, in threads, on one DB. */
#include <check.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "osmperfmgr/state/snapshot.h"

#include "../../../../cli/commands/commands.h"
#include "../../../../cli/history/recorder.h"
#include "../../../support/fixture.h"

#define THREADS 6
#define ROUNDS 5

/* With the default, which is now, two answers from the history would differ. */
#define UNTIL "@1700000060"

static const struct {
	const char *question; /* as in a URL */
	const char *part;     /* of the answer */
} asked[] = {
	{ "links?format=json&pattern=leaf1&bad&fields=peer_name,condition",
	  "[\n{\"peer_name\":\"host1\",\"condition\":\"errors\"}\n]\nexit 0" },
	{ "links?fields=cable_errors,name&limit=1", "cable_errors,name\n5000,leaf1\nexit 0" },
	{ "links?sort=congestion&limit=0", "20 of 20 cables." },
	{ "links?pattern=host[1,5]&paths", "6 of 6 cables." },
	{ "links?format=dot", "#1  leaf1:1 to host1:1, errors: 5000" },
	{ "ports?format=csv", ",host12," },
	{ "ports?pattern=host1&details", "symbol_err_cnt 5000 (5000 recent)" },
	{ "ports?format=prometheus", "host12" },
	{ "check?pattern=host1,host99", "osmperf: nothing matches \"host99\"\nCRITICAL - " },
	{ "check?format=json&fields=alert", "{\"alert\":\"symbol_err_cnt\"}\n]\nexit 2" },
	{ "congestion?format=json", "\"likely_cause\":\"slow_host\"" },
	{ "congestion", "slow host" },
	{ "status?format=json&fields=ports", "[\n{\"ports\":40}\n]\n" },
	{ "silence", "No silences.\nexit 0" },
	{ "diff?before=before&after=after&fields=name,symbol_err_cnt", "\nhost1,5000\n" },
	{ "verify?plan=before", "20 of 20 cables as planned" },
	{ "links?pattern=leaf9", "exit 1: " },
	{ "links?fields=colour", "exit 2: unknown field \"colour\"" },
	{ "check?fields=colour", "exit 3: unknown field \"colour\"" },
	{ "silence?pattern=host1&for=1h", "exit 2: a query can only list the silences" },
	{ "history?pattern=host1&history=none", "exit 1: " },
	{ "history?pattern=host1&history=history.db&until=" UNTIL, "5000 in all" },
	{ "history?pattern=host1&history=history.db&until=" UNTIL "&fields=name,errors",
	  "\nhost1,5000\n" },
	{ "events?history=history.db&fields=seq,name&until=" UNTIL,
	  "seq,name\n1,host1\n2,host2\nexit 0" },
	{ "events?history=history.db&pattern=host2&fields=seq&until=" UNTIL, "seq\n2\nexit 0" },
	{ "events?history=history.db&since=@1&until=@2",
	  "exit 1: history.db: nothing was recorded" },
	{ "events?file=after", "link_down         host2 went down\nexit 0" },
	{ "events?file=after&pattern=host1&format=json&fields=description",
	  "[\n{\"description\":\"host1 went down\"}\n]\nexit 0" },
	{ "events?file=after&pattern=host3", "DESCRIPTION\nexit 0" },
	{ "events?file=after&pattern=host99", "exit 1: " },
	{ "events?follow", "exit 2: a query can only list the events" },
	{ "events?exec=true", "exit 2: a query can only list the events" },
	{ "events?cursor-file=cursor", "exit 2: a query can only list the events" },
	{ "links?details", "refused: links does not take --details" },
	{ "links?bad=false", "refused: --bad takes no value" },
	{ "links?limit", "refused: --limit needs a value" },
	{ "diff?after=after", "refused: diff needs BEFORE AFTER" },
};

static char directory[32];
static struct pm_db *shared;
static char *expected[PM_ARRAY_SIZE(asked)];

static bool parse(struct request *request, char *pairs, struct pm_error *error)
{
	for (char *value; (value = strsep(&pairs, "&"));) {
		const char *name = strsep(&value, "=");

		if (!request_set(request, name, value, error))
			return false;
	}
	return request_parse(request, error);
}

/* The notes, the output, the exit status and the error; to be freed. */
static char *answer(const char *question)
{
	struct pm_short_text copy = pm_short_text("%s", question);
	char *pairs = copy.text, *text = NULL;
	struct request request = { .command = command_find(strsep(&pairs, "?")), .db = shared };
	struct pm_error error;
	struct result result;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (parse(&request, pairs, &error)) {
		request_query(&request, &result);
		fputs(result.notes.text, out);
		if (result_print(out, &result))
			fprintf(out, "exit %d: %s", result.status, result.error.text);
		result_free(&result);
	} else {
		fprintf(out, "refused: %s", error.text);
	}
	fclose(out);
	return text;
}

static void save(const struct pm_db *db, const char *path)
{
	FILE *out = fopen(path, "w");

	ck_assert(out && pm_snapshot_write(out, db) && !fclose(out));
}

static void record(struct recorder *recorder, const struct pm_db *db)
{
	int64_t now_ms = (int64_t)db->stat[PM_STAT_TAKEN_MS];
	struct clock_reading clock = { now_ms, now_ms - FIXTURE_NOW_MS / 2, 1 };
	struct pm_error error;

	ck_assert(recorder_set_clock(recorder, clock, &error));
	ck_assert(recorder_add(recorder, pm_db_copy(db), now_ms, &error));
}

/* Two events, both in the history and in the journal beside the state "after". */
static void save_events(struct recorder *recorder, const struct pm_db *db)
{
	struct pm_journal *journal = pm_journal_create(1);
	FILE *out = fopen("after" PM_JOURNAL_SUFFIX, "w");

	ck_assert(journal && out);
	PM_FOR_EACH_NODE(node, db) {
		const char *name = pm_node_name(db, node);
		struct pm_short_text description = pm_short_text("%s went down", name);
		const struct pm_journal_entry entry = { .time_ms = db->stat[PM_STAT_TAKEN_MS],
							.event = PM_LINK_DOWN_EVENT,
							.description = description.text,
							.end = { { name, "ca", node->guid, 1 } } };

		if (!strcmp(name, "host1") || !strcmp(name, "host2"))
			pm_journal_add(journal, &entry);
	}
	ck_assert(pm_journal_each(journal, recorder_add_event, recorder));
	pm_journal_write_heading(out, journal);
	pm_journal_write_after(out, journal, 0);
	ck_assert(fputs(PM_JOURNAL_END, out) >= 0 && !fclose(out));
	pm_journal_destroy(journal);
}

static void set_up(void)
{
	const struct tree tree = { .leaves = 4, .spines = 2, .hosts = 3 };
	struct pm_db *db = fixture_create(tree);
	const struct limits limits = { .keep_ms = INT32_MAX, .bytes = INT32_MAX };
	struct recorder recorder;
	struct pm_error error;

	snprintf(directory, sizeof(directory), "/tmp/osmperf-XXXXXX");
	ck_assert(mkdtemp(directory) && !chdir(directory));
	/* With no TZ, each tzset() frees and allocates under a lock that TSan cannot see. */
	ck_assert_int_eq(setenv("TZ", "UTC0", true), 0);
	ck_assert(recorder_open(&recorder, "history.db", limits, 1, &error));
	save(db, "before");
	record(&recorder, db);
	fixture_advance(db, tree);
	fixture_add_recent(db, fixture_port(db, "host1", 1), PM_SYMBOL_ERR, 5000);
	fixture_port(db, "leaf2", 1)->rate[PM_RATE_WAIT] = 1e8F;
	fixture_review(db);
	save(db, "after");
	record(&recorder, db);
	save_events(&recorder, db);
	recorder_close(&recorder);
	pm_db_destroy(db);
	shared = source_load(&(struct source){ .file = "after" }, &error);
	ck_assert_ptr_nonnull(shared);
}

static void tear_down(void)
{
	static const char *const files[] = { "before",	   "after",	     "after.events",
					     "history.db", "history.db-wal", "history.db-shm" };

	pm_db_destroy(shared);
	for (size_t i = 0; i < PM_ARRAY_SIZE(files); i++)
		ck_assert_int_eq(remove(files[i]), 0);
	ck_assert_int_eq(remove(directory), 0);
}

START_TEST(pairs_ask_what_options_would)
{
	char *text = answer(asked[_i].question);

	ck_assert_msg(strstr(text, asked[_i].part), "%s gave:\n%.1500s", asked[_i].question, text);
	free(text);
}
END_TEST

struct asker {
	pthread_t thread;
	size_t first;	   /* question, so that the threads ask different ones at once */
	const char *wrong; /* a question whose answer differed */
};

static void *ask_all(void *context)
{
	struct asker *asker = context;

	for (size_t turn = 0; turn < ROUNDS * PM_ARRAY_SIZE(asked); turn++) {
		size_t i = (asker->first + turn) % PM_ARRAY_SIZE(asked);
		char *text = answer(asked[i].question);

		if (strcmp(text, expected[i]) != 0)
			asker->wrong = asked[i].question;
		free(text);
	}
	return NULL;
}

START_TEST(threads_that_share_a_db_get_the_answers_of_one_alone)
{
	struct asker askers[THREADS] = { 0 };

	for (size_t i = 0; i < PM_ARRAY_SIZE(asked); i++)
		expected[i] = answer(asked[i].question);
	for (size_t i = 0; i < THREADS; i++) {
		askers[i].first = i;
		ck_assert_int_eq(pthread_create(&askers[i].thread, NULL, ask_all, &askers[i]), 0);
	}
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(askers[i].thread, NULL);
		ck_assert_pstr_eq(askers[i].wrong, NULL);
	}
	for (size_t i = 0; i < PM_ARRAY_SIZE(asked); i++)
		free(expected[i]);
}
END_TEST

static void *read_only_copy(const void *bytes, size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ck_assert(copy != MAP_FAILED && !mprotect(memcpy(copy, bytes, size), size, PROT_READ));
	return copy;
}

/* A write to the DB, its nodes or its ports would end the test with SIGSEGV. */
START_TEST(no_query_writes_to_the_db)
{
	struct pm_db *original = shared, copy = *shared;

	copy.nodes = read_only_copy(copy.nodes, copy.node_count * sizeof(*copy.nodes));
	copy.ports = read_only_copy(copy.ports, copy.port_count * sizeof(*copy.ports));
	shared = read_only_copy(&copy, sizeof(copy));
	for (size_t i = 0; i < PM_ARRAY_SIZE(asked); i++) {
		char *text = answer(asked[i].question);

		ck_assert_ptr_nonnull(strstr(text, asked[i].part));
		free(text);
	}
	shared = original;
}
END_TEST

/* An open reader would keep the recorder from emptying the -wal file. */
START_TEST(an_answer_that_waits_to_be_printed_does_not_hold_the_history)
{
	struct request request = { .command = command_find(_i ? "events" : "history") };
	char pairs[] = "pattern=host1&history=history.db&format=csv&until=" UNTIL;
	struct pm_error error;
	struct result result;
	struct store writer;
	struct stat wal;

	ck_assert(store_open(&writer, "history.db", true) && parse(&request, pairs, &error));
	request_query(&request, &result);
	ck_assert_msg(result.rows.each, "%s", result.error.text);
	STORE_RUN(&writer, "BEGIN");
	STORE_RUN(&writer, "UPDATE journal SET seq = 1");
	ck_assert(store_commit(&writer, &error));
	store_flush(&writer);
	ck_assert(!stat("history.db-wal", &wal) && !wal.st_size);
	result_free(&result);
	ck_assert(store_close(&writer, &error));
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("queries");
	TCase *tests = tcase_create("queries");
	SRunner *runner = srunner_create(suite);

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, pairs_ask_what_options_would, 0, PM_ARRAY_SIZE(asked));
	tcase_add_test(tests, threads_that_share_a_db_get_the_answers_of_one_alone);
	tcase_add_test(tests, no_query_writes_to_the_db);
	tcase_add_loop_test(tests, an_answer_that_waits_to_be_printed_does_not_hold_the_history, 0,
			    2);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
