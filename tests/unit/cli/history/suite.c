/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include <ftw.h>
#include <unistd.h>

struct pm_db *fabric;
struct recorder recorder;
int64_t boot = 1, booted_ms = FIXTURE_NOW_MS - 100 * DAY_MS;
char notes[4096];
struct coverage coverage;

static char directory[32];
static struct pm_db *answer;

static void open_recorder(struct limits limits)
{
	struct pm_error error;

	ck_assert_msg(recorder_open(&recorder, HISTORY_FILE, limits, 1, &error), "%s", error.text);
}

void reopen(struct limits limits)
{
	recorder_close(&recorder);
	open_recorder(limits);
}

void read_clock(void)
{
	struct clock_reading now = { now_ms(), now_ms() - booted_ms, boot };
	struct pm_error error;

	ck_assert_msg(recorder_set_clock(&recorder, now, &error), "%s", error.text);
}

void record(void)
{
	struct pm_error error;

	read_clock();
	ck_assert(recorder_wants(&recorder, fabric));
	ck_assert_msg(recorder_add(&recorder, pm_db_copy(fabric), now_ms(), &error), "%s",
		      error.text);
}

void record_minutes(uint32_t minutes)
{
	while (minutes--) {
		fixture_advance(fabric, TREE);
		record();
	}
}

const struct pm_db *ask(int64_t since_ms, int64_t until_ms)
{
	FILE *out = fmemopen(notes, sizeof(notes), "w");
	struct pm_error error;
	struct store store;

	*notes = '\0';
	pm_db_destroy(answer);
	answer = NULL;
	if (store_open(&store, HISTORY_FILE, false) &&
	    coverage_find(&coverage, &store, since_ms, until_ms, out))
		answer = span_db(&store, &coverage, out);
	if (!store_close(&store, &error))
		fputs(error.text, out);
	fclose(out);
	return answer;
}

struct pm_port_view view_of(const struct pm_db *db, const char *name, uint8_t number)
{
	struct pm_port_view view = pm_unknown_port;

	ck_assert_msg(db, "%s", notes);
	PM_FOR_EACH_NODE(node, db)
		if (!strcmp(pm_node_name(db, node), name))
			pm_port_view(&view, db, node, pm_node_port(db, node, number));
	ck_assert_msg(view.db, "there is no %s", name);
	return view;
}

void set_load(const char *name, uint8_t number, double share)
{
	struct pm_port *port = fixture_port(fabric, name, number);

	port->rate[PM_RATE_XMIT] = (float)(share * CAPACITY / PM_WORD_BYTES);
	pm_port_peer(fabric, port)->rate[PM_RATE_RCV] = port->rate[PM_RATE_XMIT];
}

static void set_up(void)
{
	snprintf(directory, sizeof(directory), "/tmp/osmperf-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(directory));
	ck_assert_int_eq(chdir(directory), 0);
	fabric = fixture_create(TREE);
	open_recorder(USUAL_LIMITS);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void tear_down(void)
{
	recorder_close(&recorder);
	pm_db_destroy(fabric);
	pm_db_destroy(answer);
	answer = NULL;
	ck_assert_int_eq(nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
	Suite *suite = suite_create("history");
	TCase *tests = tcase_create("history");
	SRunner *runner = srunner_create(suite);

	setenv("TZ", "UTC", true);
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_set_timeout(tests, 120);
	add_clock_tests(tests);
	add_count_tests(tests);
	add_file_tests(tests);
	add_path_tests(tests);
	add_span_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
