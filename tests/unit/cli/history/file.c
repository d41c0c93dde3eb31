/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The file: its age and size, its failures, and its format. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../model/world/random.h"
#include "osmperfmgr/signal/ber.h"
#include "suite.h"

#define KILLS 12

/* One error a sweep, so that a span's count tells whether any sweep was lost or doubled. */
static void sweep_after(int64_t ms, struct tree tree)
{
	fabric->stat[PM_STAT_TAKEN_MS] += (uint64_t)(ms - MINUTE_MS);
	fabric->stat[PM_STAT_PERIOD_MS] = (uint64_t)ms;
	fixture_advance(fabric, tree);
	fixture_add(fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, 1);
}

static uint64_t errors_in(int64_t since_ms, int64_t until_ms)
{
	return view_of(ask(since_ms, until_ms), "leaf1", 1).recent[PM_SYMBOL_ERR];
}

START_TEST(thirty_days_are_kept_and_old_samples_keep_their_counts_and_means)
{
	for (uint32_t i = 0; i < 35 * 48; i++) {
		sweep_after(30 * MINUTE_MS, TREE);
		set_load("leaf1", 1, i % 2 ? 0.2 : 0.6);
		record();
	}

	int64_t oldest_ms = number_in_file("SELECT min(time_ms) FROM samples");
	int64_t old_ms = now_ms() - 20 * DAY_MS;

	ck_assert_int_le(oldest_ms, now_ms() - 30 * DAY_MS + 30 * MINUTE_MS);
	ck_assert_int_ge(oldest_ms, now_ms() - 30 * DAY_MS - 6 * HOUR_MS);
	ck_assert_int_le(number_in_file("SELECT count(*) FROM loads"), 7 * 48 + 2);
	ck_assert_uint_eq(errors_in(now_ms() - 30 * DAY_MS, now_ms()), 30 * UINT64_C(48));
	ck_assert_uint_eq(errors_in(old_ms, old_ms + 30 * MINUTE_MS), 1);
	ck_assert_double_eq_tol(
		view_of(ask(old_ms, old_ms + 30 * MINUTE_MS), "leaf1", 1).utilisation, 0.4, 0.01);
}
END_TEST

static off_t size_of(const char *path)
{
	struct stat status;

	ck_assert_int_eq(stat(path, &status), 0);
	return status.st_size;
}

static void record_noise(uint32_t samples, int64_t period_ms, uint64_t *random)
{
	while (samples--) {
		sweep_after(period_ms, (struct tree){ .leaves = 12, .spines = 10, .hosts = 10 });
		for (uint32_t i = 0; i < fabric->port_count; i++)
			for (uint32_t rate = 0; rate < PM_RATES; rate++)
				fabric->ports[i].rate[rate] =
					(float)random_below(random, 1000000000);
		record();
	}
}

START_TEST(the_cap_thins_first_and_then_drops_the_oldest)
{
	struct limits limits = { 30 * DAY_MS, 400000 };
	int64_t began_ms = now_ms();
	uint64_t random = 1;

	reopen(limits);
	record_noise(500, 2 * MINUTE_MS, &random);
	ck_assert_int_lt(number_in_file("SELECT count(*) FROM loads"), 250);
	ck_assert_uint_eq(errors_in(began_ms, now_ms()), 499);
	record_noise(150, HOUR_MS, &random);
	ck_assert_ptr_null(ask(began_ms, began_ms + HOUR_MS));
	ck_assert_uint_eq(errors_in(now_ms() - DAY_MS, now_ms()), 24);
	reopen(limits);
	ck_assert_int_le(size_of(HISTORY_FILE), limits.bytes);

	limits.bytes /= 2;
	reopen(limits);
	record_noise(200, 1000, &random);
	reopen(limits);
	ck_assert_int_le(size_of(HISTORY_FILE), limits.bytes);
}
END_TEST

START_TEST(a_full_disk_is_a_gap_with_no_count_lost)
{
	struct pm_error error = { "" };
	struct rlimit usual;
	uint32_t sweeps = 0;

	record();
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ (rlim_t)size_of(HISTORY_FILE "-wal") + 30000, usual.rlim_max });
	for (uint32_t failures = 0; failures < 3 && sweeps < 100; sweeps++) {
		sweep_after(MINUTE_MS, TREE);
		failures += !recorder_add(&recorder, pm_db_copy(fabric), now_ms(), &error);
	}
	setrlimit(RLIMIT_FSIZE, &usual);
	ck_assert_str_ne(error.text, "");
	sweep_after(MINUTE_MS, TREE);
	record();
	ck_assert_uint_eq(errors_in(0, now_ms()), sweeps + 1);
	assert_noted("not recorded from");
}
END_TEST

static void catch_up_with_file(void)
{
	while (now_ms() <= recorder.last.time_ms)
		sweep_after(MINUTE_MS, TREE);
}

/* Until it is killed, with a byte for each sample. */
static _Noreturn void record_for_ever(int progress)
{
	struct pm_error error;

	if (!recorder_open(&recorder, HISTORY_FILE, USUAL_LIMITS, 1, &error))
		_exit(EXIT_FAILURE);
	do
		catch_up_with_file();
	while (recorder_add(&recorder, pm_db_copy(fabric), now_ms(), &error) &&
	       write(progress, "", 1) == 1);
	_exit(EXIT_FAILURE);
}

START_TEST(a_kill_at_any_instant_loses_and_doubles_nothing)
{
	struct pm_error error;
	uint64_t random = 1;

	record();

	int64_t began_ms = now_ms();

	recorder_close(&recorder);
	for (uint32_t i = 0; i < KILLS; i++) {
		int progress[2], status;
		char byte;

		ck_assert_int_eq(pipe(progress), 0);

		pid_t child = fork();

		if (!child)
			record_for_ever(progress[1]);
		close(progress[1]);
		for (uint64_t samples = 1 + random_below(&random, 20); samples; samples--)
			ck_assert_int_eq(read(progress[0], &byte, 1), 1);
		usleep((useconds_t)random_below(&random, 2000));
		kill(child, SIGKILL);
		waitpid(child, &status, 0);
		ck_assert(WIFSIGNALED(status));
		close(progress[0]);
	}
	ck_assert(recorder_open(&recorder, HISTORY_FILE, USUAL_LIMITS, 1, &error));
	catch_up_with_file();
	record();
	ck_assert_int_eq(errors_in(0, now_ms()), (now_ms() - began_ms) / MINUTE_MS);
	ck_assert_str_eq(notes, "");
}
END_TEST

START_TEST(damage_is_told_of_and_the_recording_goes_on)
{
	record_minutes(3);
	number_in_file("UPDATE samples SET facts = randomblob(40) WHERE id = 2");
	ck_assert_ptr_null(ask(0, now_ms()));
	assert_noted("it is damaged");
	reopen(USUAL_LIMITS);
	record_minutes(1);

	int64_t mended_ms = now_ms();

	for (uint32_t i = 0; i < 90; i++) {
		sweep_after(MINUTE_MS, TREE);
		record();
	}
	ck_assert_uint_eq(errors_in(mended_ms, now_ms()), 90);
}
END_TEST

START_TEST(a_reader_with_no_locks_is_told_if_a_recorder_starts)
{
	struct pm_error error;
	struct store store;

	record_minutes(2);
	recorder_close(&recorder);
	ck_assert_int_eq(rename(HISTORY_FILE, "a?b#%41"), 0);
	ck_assert(store_open(&store, "a?b#%41", false));
	ck_assert(recorder_open(&recorder, "a?b#%41", USUAL_LIMITS, 1, &error));
	record_minutes(100);
	ck_assert(!store_close(&store, &error));
	ck_assert_ptr_nonnull(strstr(error.text, "ask again"));
}
END_TEST

START_TEST(other_files_are_refused_and_left_as_they_are)
{
	static const char *const changes[][2] = {
		{ "PRAGMA user_version = 2", "it is of format 2" },
		{ "PRAGMA application_id = 7", "it is not a history of osmperf" },
	};
	struct pm_error error;

	record();
	number_in_file(changes[_i][0]);
	ck_assert_ptr_null(ask(0, now_ms()));
	assert_noted(changes[_i][1]);
	recorder_close(&recorder);
	ck_assert(!recorder_open(&recorder, HISTORY_FILE, USUAL_LIMITS, 1, &error));
	ck_assert_ptr_nonnull(strstr(error.text, changes[_i][1]));
}
END_TEST

/* Two hours in which leaf1:1 counts an error a minute, and host4 leaves for the second. */
static void record_known_hours(void)
{
	struct pm_ber ber = PM_UNKNOWN_BER;

	ber.raw = 2e-7;
	ber.worst_lane = 3;
	for (uint32_t i = 0; i <= 120; i++) {
		struct tree tree = TREE;

		tree.missing_host = i > 60 ? 4 : 0;
		sweep_after(MINUTE_MS, tree);
		set_load("leaf1", 3, i > 60 ? 0.9 : 0.1);
		ck_assert(pm_port_set_ber(fabric, fixture_port(fabric, "leaf1", 1), ber));
		record();
	}
}

static void copy_file(const char *from, const char *to)
{
	FILE *in = fopen(from, "re"), *out = fopen(to, "we");

	ck_assert_msg(in && out, "cannot copy %s to %s", from, to);
	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
	fclose(in);
	ck_assert_int_eq(fclose(out), 0);
}

/* For a new format, set OSMPERFMGR_NEW_SAMPLE to the whole path of its sample. */
START_TEST(a_sample_of_each_format_says_what_a_new_file_does)
{
	const int64_t start_ms = FIXTURE_NOW_MS + MINUTE_MS;
	const char *new_sample = getenv("OSMPERFMGR_NEW_SAMPLE");
	struct pm_error error;

	if (!_i)
		record_known_hours();
	recorder_close(&recorder);
	if (_i)
		copy_file(HISTORY_SAMPLES "/version-1.db", HISTORY_FILE);
	else if (new_sample)
		copy_file(HISTORY_FILE, new_sample);
	ck_assert(recorder_open(&recorder, HISTORY_FILE, USUAL_LIMITS, 1, &error));

	const struct pm_db *db = ask(start_ms, start_ms + HOUR_MS);
	struct pm_port_view view = view_of(db, "leaf1", 1);

	ck_assert_str_eq(view.peer_name, "host1");
	ck_assert_uint_eq(view.recent[PM_SYMBOL_ERR], 60);
	ck_assert_uint_eq(view.total[PM_SYMBOL_ERR], 61);
	ck_assert_double_eq_tol(view.raw_ber, 2e-7, 1e-8);
	ck_assert_int_eq(view.worst_lane, 3);
	ck_assert_double_eq_tol(view_of(db, "spine1", 1).rcv_bytes / CAPACITY, 0.1, 0.002);
	ck_assert(view_of(db, "leaf2", 2).port->flags & PM_PORT_LINKED);
	db = ask(start_ms, start_ms + 2 * HOUR_MS);
	ck_assert_double_eq_tol(view_of(db, "leaf1", 3).utilisation, 0.5, 0.01);
	ck_assert(view_of(db, "host4", 1).node->flags & PM_NODE_ABSENT);
}
END_TEST

void add_file_tests(TCase *tests)
{
	tcase_add_test(tests, thirty_days_are_kept_and_old_samples_keep_their_counts_and_means);
	tcase_add_test(tests, the_cap_thins_first_and_then_drops_the_oldest);
	tcase_add_test(tests, a_full_disk_is_a_gap_with_no_count_lost);
	tcase_add_test(tests, a_kill_at_any_instant_loses_and_doubles_nothing);
	tcase_add_test(tests, damage_is_told_of_and_the_recording_goes_on);
	tcase_add_test(tests, a_reader_with_no_locks_is_told_if_a_recorder_starts);
	tcase_add_loop_test(tests, other_files_are_refused_and_left_as_they_are, 0, 2);
	tcase_add_loop_test(tests, a_sample_of_each_format_says_what_a_new_file_does, 0,
			    1 + HISTORY_VERSION);
}
