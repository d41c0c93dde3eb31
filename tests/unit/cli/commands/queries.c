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
#include "../../../support/fixture.h"

#define THREADS 6
#define ROUNDS 5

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

static void set_up(void)
{
	const struct tree tree = { .leaves = 4, .spines = 2, .hosts = 3 };
	struct pm_db *db = fixture_create(tree);
	struct pm_error error;

	snprintf(directory, sizeof(directory), "/tmp/osmperf-XXXXXX");
	ck_assert(mkdtemp(directory) && !chdir(directory));
	save(db, "before");
	fixture_advance(db, tree);
	fixture_add_recent(db, fixture_port(db, "host1", 1), PM_SYMBOL_ERR, 5000);
	fixture_port(db, "leaf2", 1)->rate[PM_RATE_WAIT] = 1e8F;
	fixture_review(db);
	save(db, "after");
	pm_db_destroy(db);
	shared = source_load(&(struct source){ .file = "after" }, &error);
	ck_assert_ptr_nonnull(shared);
}

static void tear_down(void)
{
	pm_db_destroy(shared);
	ck_assert(!remove("before") && !remove("after") && !remove(directory));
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
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
