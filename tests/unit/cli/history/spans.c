/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a span shows: rates, links, gaps and the steps of a plot. */
#include "../../../../cli/history/series.h"
#include "../../../model/world/random.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/signal/ber.h"
#include "suite.h"

#define MINUTES 200

START_TEST(rates_are_the_means_of_any_span)
{
	double shares[MINUTES + 1];
	uint64_t random = 7;

	record();
	for (uint32_t i = 1; i <= MINUTES; i++) {
		fixture_advance(fabric, TREE);
		shares[i] = (double)random_below(&random, 1000) / 1000;
		set_load("leaf1", 3, shares[i]);
		record();
	}
	for (uint32_t question = 0; question < 60; question++) {
		int64_t last = 1 + (int64_t)random_below(&random, MINUTES);
		int64_t before = (int64_t)random_below(&random, (uint64_t)last);
		const struct pm_db *db =
			ask(FIXTURE_NOW_MS + before * MINUTE_MS, FIXTURE_NOW_MS + last * MINUTE_MS);
		double mean = 0;

		for (int64_t i = before + 1; i <= last; i++)
			mean += shares[i] * CAPACITY / (double)(last - before);
		ck_assert_double_eq_tol(view_of(db, "leaf1", 3).xmit_bytes, mean, mean / 60 + 1);
		ck_assert_double_eq_tol(view_of(db, "spine1", 1).rcv_bytes, mean, mean / 60 + 1);
		ck_assert_double_eq(view_of(db, "leaf1", 3).rcv_bytes, 0);
		ck_assert(!(view_of(db, "leaf1", 3).known & PM_TRAFFIC_SET));
	}
}
END_TEST

START_TEST(a_sample_of_several_sweeps_has_the_rate_of_them_all)
{
	record();
	fabric->stat[PM_STAT_PERIOD_MS] = 2 * MINUTE_MS;
	fixture_advance(fabric, TREE);
	fixture_add(fixture_port(fabric, "leaf1", 3), PM_XMIT_DATA,
		    (uint64_t)(CAPACITY * 60 / PM_WORD_BYTES));
	record_minutes(1);
	ck_assert_double_eq_tol(view_of(ask(FIXTURE_NOW_MS, now_ms()), "leaf1", 3).utilisation, 0.5,
				0.005);
}
END_TEST

static void set_ber(double raw, int8_t lane)
{
	struct pm_ber ber = PM_UNKNOWN_BER;

	ber.raw = raw;
	ber.worst_lane = lane;
	ck_assert(pm_port_set_ber(fabric, fixture_port(fabric, "leaf1", 3), ber));
}

START_TEST(a_link_shows_the_worst_that_it_was_in_the_span)
{
	set_ber(1e-9, 0);
	record_minutes(5);
	fixture_advance(fabric, TREE);
	fixture_set_link(fabric, fixture_port(fabric, "leaf1", 3), 1, PM_EDR);
	set_ber(3e-5, 2);
	record();

	int64_t mended_ms = now_ms();

	set_ber(1e-9, 1);
	record_minutes(5);

	struct pm_port_view view = view_of(ask(0, now_ms()), "leaf1", 3);

	ck_assert(view.degraded);
	ck_assert_double_eq_tol(view.raw_ber, 3e-5, 1e-6);
	ck_assert_int_eq(view.worst_lane, 2);
	view = view_of(ask(mended_ms, now_ms()), "leaf1", 3);
	ck_assert(!view.degraded);
	ck_assert_double_eq_tol(view.raw_ber, 1e-9, 4e-11);
}
END_TEST

START_TEST(names_are_those_of_the_time_and_a_forgotten_node_keeps_its_past)
{
	struct tree tree = TREE;

	record_minutes(2);

	int64_t renamed_ms = now_ms();

	tree.host1_name = "login";
	fixture_advance(fabric, tree);
	fixture_add(fixture_port(fabric, "host4", 1), PM_RCV_ERR, 8);
	record();
	tree.missing_host = 4;
	fixture_advance(fabric, tree);
	ck_assert_uint_eq(pm_forget_expired(fabric, INT64_MAX, (struct pm_time){ 0 }, NULL), 1);
	record();
	ck_assert_str_eq(view_of(ask(0, renamed_ms), "leaf1", 1).peer_name, "host1");

	const struct pm_db *db = ask(0, now_ms());

	ck_assert_str_eq(view_of(db, "leaf1", 1).peer_name, "login");
	ck_assert_str_eq(view_of(db, "leaf2", 2).peer_name, "host4");
	ck_assert_uint_eq(view_of(db, "host4", 1).recent[PM_RCV_ERR], 8);
	ck_assert_uint_eq(ask(now_ms() - 1, now_ms())->node_count, 6);
}
END_TEST

/* Minutes 0 to 10 and 40 to 50, with 30 errors in between. 22:13:20 is minute 0. */
static void record_with_gap(void)
{
	record();
	record_minutes(10);
	fixture_add(fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, 30);
	fabric->stat[PM_STAT_TAKEN_MS] += 29 * MINUTE_MS;
	record_minutes(11);
}

static const struct pm_db *ask_minutes(int64_t since, int64_t until)
{
	return ask(FIXTURE_NOW_MS + since * MINUTE_MS, FIXTURE_NOW_MS + until * MINUTE_MS);
}

START_TEST(what_was_not_recorded_is_said)
{
	static const struct {
		int64_t since, until, missing, errors;
		const char *note;
	} cases[] = {
		{ 5, 45, 30, 30, "not recorded from 2023-11-14 22:23:20 to 2023-11-14 22:53:20" },
		{ 5, 20, 10, 0, "count at its end, after this span" },
		{ 30, 45, 10, 30, "the errors of that gap count at its end" },
		{ -60, 5, 60, 0, "not recorded from 2023-11-14 21:13:20 to 2023-11-14 22:13:20" },
		{ 45, 90, 40, 0, "not recorded from 2023-11-14 23:03:20" },
		{ 15, 25, -1, 0, "only at 2023-11-14 22:23:20 and at 2023-11-14 22:53:20" },
		{ -60, -1, -1, 0,
		  "the history runs from 2023-11-14 22:13:20 to 2023-11-14 23:03:20" },
		{ 60, 70, -1, 0, "nothing was recorded from 2023-11-14 23:13:20" },
	};

	record_with_gap();
	for (size_t i = 0; i < PM_ARRAY_SIZE(cases); i++) {
		const struct pm_db *db = ask_minutes(cases[i].since, cases[i].until);

		assert_noted(cases[i].note);
		ck_assert_int_eq(db ? coverage.missing_ms / MINUTE_MS : -1, cases[i].missing);
		if (db)
			ck_assert_int_eq(view_of(db, "leaf1", 1).recent_errors, cases[i].errors);
	}
	ck_assert(ask_minutes(40, 51) && !*notes);
}
END_TEST

static void read_series(struct series *series, int64_t step_ms)
{
	struct pm_port_view view = view_of(ask(0, now_ms()), "leaf1", 1);

	series_read(series, &recorder.store, &coverage, step_ms, &view, 1);
	ck_assert_msg(!recorder.store.failed, "%s", recorder.store.error.text);
}

START_TEST(a_plot_shows_a_gap_and_no_gap_between_samples)
{
	char shown[128] = "";
	struct series series;

	record_with_gap();
	read_series(&series, 30000);
	for (uint32_t i = 0; i < series.step_count; i++)
		shown[i] = "._E"[series.steps[i].recorded + (series.points[i].errors == 30)];
	ck_assert_str_eq(shown, "_____________________"
				"..........................................................."
				"E____________________");
	series_free(&series);
}
END_TEST

START_TEST(a_plot_does_not_take_a_link_that_slows_for_a_full_one)
{
	struct series series;

	set_load("leaf1", 1, 0.2);
	record_minutes(60);
	fixture_advance(fabric, TREE);
	fixture_set_link(fabric, fixture_port(fabric, "leaf1", 1), 1, PM_EDR);
	record();
	read_series(&series, HOUR_MS);
	ck_assert_double_eq_tol(series.points[1].utilisation.mean, 0.2, 0.005);
	series_free(&series);
}
END_TEST

START_TEST(a_thinned_hour_keeps_its_peak)
{
	struct series series;
	double peak = 0;

	for (uint32_t i = 0; i < 150; i++) {
		set_load("leaf1", 1, i == 70 ? 0.9 : 0.3);
		record_minutes(1);
	}
	fabric->stat[PM_STAT_TAKEN_MS] += 8 * DAY_MS;
	record_minutes(1);
	ck_assert_int_eq(STORE_RUN(&recorder.store, "SELECT count(*) FROM loads"), 1);
	read_series(&series, HOUR_MS);
	for (uint32_t i = 0; i < series.step_count; i++)
		peak = PM_MAX(peak, series.points[i].utilisation.peak);
	ck_assert_double_eq_tol(peak, 0.9, 0.01);
	ck_assert_double_eq_tol(series.points[1].utilisation.mean, 0.31, 0.005);
	series_free(&series);
}
END_TEST

START_TEST(a_plot_marks_a_bit_error_rate_that_is_a_lower_bound)
{
	struct pm_ber ber = PM_UNKNOWN_BER;
	struct series series;

	ber.raw = 1e-4;
	for (uint32_t minute = 0; minute < 120; minute++) {
		ber.lower_bound = minute == 70;
		ck_assert(pm_port_set_ber(fabric, fixture_port(fabric, "leaf1", 1), ber));
		record_minutes(1);
	}
	read_series(&series, HOUR_MS);
	for (uint32_t i = 0; i < series.step_count; i++)
		ck_assert_int_eq(series.points[i].ber_lower_bound, i == 1);
	series_free(&series);
}
END_TEST

/* In minute 70 the counter fills. It is cleared at once, or stands full for ten minutes. */
static void record_filling(uint8_t id, bool cleared)
{
	struct pm_port *port;

	for (uint32_t minute = 1; minute <= 180; minute++) {
		fixture_advance(fabric, TREE);
		port = fixture_port(fabric, "leaf1", 1);
		port->flags = (port->flags & ~PM_PORT_WIDE_DATA) | PM_PORT_NARROW_DATA;
		port->rate[id - PM_FIRST_TRAFFIC] = minute == 70 ? (float)UINT32_MAX / 60 : 0;
		if (minute == 70) {
			pm_port_mark(port, PM_BIT(id));
			fixture_add(port, id, UINT32_MAX);
		}
		if (minute == (cleared ? 70 : 80)) {
			port->traffic[id - PM_FIRST_TRAFFIC] = 0;
			ck_assert(pm_cells_set(&port->cells, PM_CELL_CARRIED, id, UINT32_MAX));
		}
		record();
	}
}

START_TEST(a_rate_is_a_lower_bound_in_just_the_spans_in_which_its_counter_filled)
{
	bool of_wait = _i % 2;
	struct series series;

	record_filling(of_wait ? PM_XMIT_WAIT : PM_XMIT_DATA, _i / 2);

	struct pm_port_view view = view_of(ask_minutes(60, 160), "leaf1", 1);

	ck_assert(view.wait_filled == of_wait && view.data_filled == !of_wait);
	ck_assert_double_eq_tol(of_wait ? view.wait_ticks : view.xmit_bytes / PM_WORD_BYTES,
				UINT32_MAX / 6000.0, 15000);
	view = view_of(ask_minutes(80, 160), "leaf1", 1);
	ck_assert(!view.wait_filled && !view.data_filled && !view.lower_bound);
	read_series(&series, HOUR_MS);
	for (uint32_t i = 0; i < series.step_count; i++) {
		ck_assert_int_eq(series.points[i].wait_lower_bound, i == 1 && of_wait);
		ck_assert_int_eq(series.points[i].load_lower_bound, i == 1 && !of_wait);
	}
	series_free(&series);
}
END_TEST

void add_span_tests(TCase *tests)
{
	tcase_add_test(tests, rates_are_the_means_of_any_span);
	tcase_add_test(tests, a_sample_of_several_sweeps_has_the_rate_of_them_all);
	tcase_add_test(tests, a_link_shows_the_worst_that_it_was_in_the_span);
	tcase_add_test(tests, names_are_those_of_the_time_and_a_forgotten_node_keeps_its_past);
	tcase_add_test(tests, what_was_not_recorded_is_said);
	tcase_add_test(tests, a_plot_shows_a_gap_and_no_gap_between_samples);
	tcase_add_test(tests, a_plot_does_not_take_a_link_that_slows_for_a_full_one);
	tcase_add_loop_test(
		tests, a_rate_is_a_lower_bound_in_just_the_spans_in_which_its_counter_filled, 0, 4);
	tcase_add_test(tests, a_thinned_hour_keeps_its_peak);
	tcase_add_test(tests, a_plot_marks_a_bit_error_rate_that_is_a_lower_bound);
}
