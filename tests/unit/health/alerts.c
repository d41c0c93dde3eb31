/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../suite.h"

#include "osmperfmgr/health/event_log.h"

#define MINUTE_MS INT64_C(60000)

static struct pm_db *db;
static struct pm_config config;
static struct pm_event_log event_log;
static uint32_t raised, cleared;

static void count_line(void *context, const char *line)
{
	(void)context;
	raised += strstr(line, "alert raised") != NULL;
	cleared += strstr(line, "alert cleared") != NULL;
}

static void set_up(void)
{
	db = fixture_create(SMALL_TREE);
	pm_config_defaults(&config);
	event_log = (struct pm_event_log){ .config = &config, .write = count_line };
	raised = cleared = 0;
}

static void grow(const char *name, uint8_t number, uint8_t id, uint64_t count, int64_t minute)
{
	pm_recent_add(fixture_port(db, name, number), id, count,
		      FIXTURE_NOW_MS + minute * MINUTE_MS, config.alert_window_ms);
}

static void review(int64_t minute, uint32_t raises, uint32_t clears)
{
	struct pm_time now = { minute * MINUTE_MS * 1000, FIXTURE_NOW_MS + minute * MINUTE_MS };

	pm_alerts_review(db, &config, now, &(struct pm_observer){ pm_event_log_read, &event_log });
	pm_event_log_read(&event_log, db,
			  &(struct pm_event){ .type = PM_EVENT_SWEEP_ENDED, .time = now });
	ck_assert_uint_eq(raised, raises);
	ck_assert_uint_eq(cleared, clears);
}

START_TEST(flaps_at_both_ends_are_one_alert)
{
	set_up();
	fixture_add(fixture_port(db, "leaf2", 1), PM_LINK_DOWNED, 11);
	grow("leaf1", 1, PM_LINK_DOWNED, 11, 0);
	grow("host1", 1, PM_LINK_DOWNED, 11, 0);
	grow("leaf1", 1, PM_SEEN_DOWN, 6, 0);
	review(0, 1, 0);
	review(59, 1, 0);
	review(64, 1, 1); /* the window, and one of its 16 slices */
	ck_assert_uint_eq(view_of(db, "host1", 1).recent_errors, 0);
	pm_db_destroy(db);
}
END_TEST

START_TEST(a_rate_near_the_threshold_is_one_alert)
{
	set_up();
	grow("leaf1", 3, PM_SYMBOL_ERR, 100, 0);
	for (int64_t minute = 0; minute < 600; minute++) {
		grow("leaf1", 3, PM_SYMBOL_ERR, 1 + (uint64_t)(minute / 70 % 2), minute);
		review(minute, 1, 0);
		ck_assert_uint_le(pm_cells_count(fixture_port(db, "leaf1", 3)->cells), 20);
	}
	review(700, 1, 1);
	review(701, 1, 1);
	ck_assert_ptr_null(fixture_port(db, "leaf1", 3)->cells);
	pm_db_destroy(db);
}
END_TEST

START_TEST(alerts_past_the_cap_are_logged_later)
{
	set_up();
	config.log_lines = 2;
	for (uint8_t number = 1; number <= 3; number++)
		grow("leaf1", number, PM_RCV_ERR, 50, 0);
	review(0, 2, 0);
	ck_assert_uint_eq(view_of(db, "leaf1", 3).alerts, PM_BIT(PM_ALERT_RCV_ERR));
	review(1, 3, 0);
	review(2, 3, 0);
	pm_db_destroy(db);
}
END_TEST

void add_alert_tests(TCase *tests)
{
	tcase_add_test(tests, flaps_at_both_ends_are_one_alert);
	tcase_add_test(tests, a_rate_near_the_threshold_is_one_alert);
	tcase_add_test(tests, alerts_past_the_cap_are_logged_later);
}
