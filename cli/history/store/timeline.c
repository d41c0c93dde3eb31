/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "timeline.h"

#include <stdlib.h>

#include "../../common/clock.h"
#include "samples.h"

#define HOUR_MS (DAY_MS / 24)

/* A smaller step only corrects drift, and two steps that differ by less are of one size. */
#define DRIFT_MS 60000

/* A wrong clock is mostly noticed within this time. */
#define SUSPECT_MS DAY_MS

/* The dates from after_ms to after_ms + ms may never have happened. */
struct leap {
	int64_t after_ms, ms;
};

void timeline_read(struct timeline *timeline, struct store *store)
{
	int64_t *const columns[] = { &timeline->booted_ms,	   &timeline->sampled_ms,
				     &timeline->lead_ms,	   &timeline->old_lead_ms,
				     &timeline->stepped_uptime_ms, &timeline->unchecked_after_ms,
				     &timeline->moved_after_ms,	   &timeline->moved_back_ms };
	sqlite3_stmt *row = STORE_QUERY(store, "SELECT * FROM clock", 0);

	*timeline = (struct timeline){ .sampled_ms = sample_until(store, INT64_MAX).time_ms };
	if (store_step(store, row)) {
		timeline->boot = sqlite3_column_int64(row, 0);
		for (size_t i = 0; i < PM_ARRAY_SIZE(columns); i++)
			*columns[i] = store_duration(row, (int)i + 1);
	}
	sqlite3_finalize(row);
}

void timeline_write(const struct timeline *timeline, struct store *store)
{
	STORE_RUN(store, "DELETE FROM clock");
	STORE_RUN(store, "INSERT INTO clock VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", timeline->boot,
		  timeline->booted_ms, timeline->sampled_ms, timeline->lead_ms,
		  timeline->old_lead_ms, timeline->stepped_uptime_ms, timeline->unchecked_after_ms,
		  timeline->moved_after_ms, timeline->moved_back_ms);
}

static sqlite3_stmt *newest_leaps(struct store *store)
{
	return STORE_QUERY(store, "SELECT after_ms, ms FROM leaps ORDER BY after_ms DESC", 0);
}

static bool next_leap(struct store *store, sqlite3_stmt *rows, struct leap *leap)
{
	if (!store_step(store, rows))
		return false;
	*leap = (struct leap){ store_duration(rows, 0), store_duration(rows, 1) };
	return true;
}

static int64_t newest_date(struct store *store)
{
	return PM_MAX(sample_until(store, INT64_MAX).time_ms,
		      STORE_RUN(store, "SELECT max(time_ms) FROM events WHERE time_ms <= ?",
				STORE_LATEST_MS));
}

static void lengthen_leap(struct store *store, int64_t after_ms, int64_t ms)
{
	if (!after_ms)
		return;
	STORE_RUN(store, "UPDATE leaps SET ms = max(ms + ?2, 0) WHERE after_ms = ?1", after_ms, ms);
	if (!sqlite3_changes(store->sql))
		STORE_RUN(store, "INSERT INTO leaps VALUES (?1, max(?2, 0))", after_ms, ms);
}

/*
 * Shifts by ms all that is dated after after_ms, which is the start of a leap or 0. No date moves
 * to before after_ms. Later dates get the same shift, through lead_ms.
 */
static void move_dates(struct timeline *timeline, struct store *store, int64_t after_ms, int64_t ms)
{
	STORE_RUN(store,
		  "UPDATE samples SET time_ms = max(time_ms + ?2, ?1 + 1), previous_ms = CASE"
		  " WHEN previous_ms > ?1 THEN max(previous_ms + ?2, ?1 + 1) ELSE previous_ms END"
		  " WHERE time_ms > ?1",
		  after_ms, ms);
	STORE_RUN(store,
		  "UPDATE samples SET flags = flags & ~?3 WHERE time_ms > ?1 AND flags & ?2"
		  " AND time_ms < previous_ms + period_ms + ?4",
		  after_ms, SAMPLE_AFTER_LEAP, SAMPLE_AFTER_LEAP | SAMPLE_AFTER_GAP, DRIFT_MS);
	STORE_RUN(store, "UPDATE routes SET time_ms = max(time_ms + ?2, ?1 + 1) WHERE time_ms > ?1",
		  after_ms, ms);
	/* An event near a leap's start came before it, though it was fetched later. */
	STORE_RUN(store,
		  "UPDATE events SET time_ms = max(time_ms + ?2, ?1 + 1)"
		  " WHERE time_ms > ?1 + (SELECT total(ms) / 2 FROM leaps WHERE after_ms = ?1)",
		  after_ms, ms);
	STORE_RUN(store,
		  "UPDATE leaps SET after_ms = max(after_ms + ?2, ?1 + 1) WHERE after_ms > ?1",
		  after_ms, ms);
	lengthen_leap(store, after_ms, ms);
	if (timeline->unchecked_after_ms > after_ms)
		timeline->unchecked_after_ms += ms;
	timeline->lead_ms += ms;
	timeline->old_lead_ms += ms;
}

/* The uptime cannot show how long the host was off, so all of that time is a leap. */
static void begin_boot(struct timeline *timeline, struct store *store, struct clock_reading now)
{
	bool just_booted = timeline->boot && now.boot && now.uptime_ms < HOUR_MS;
	int64_t newest_ms = newest_date(store);

	*timeline = (struct timeline){ .boot = now.boot,
				       .booted_ms = now.wall_ms - now.uptime_ms,
				       .sampled_ms = sample_until(store, INT64_MAX).time_ms,
				       .old_lead_ms = timeline->lead_ms,
				       .stepped_uptime_ms = now.uptime_ms,
				       .unchecked_after_ms = newest_ms };
	lengthen_leap(store, newest_ms, PM_MAX(now.wall_ms - newest_ms, 0));
	if (now.wall_ms < newest_ms) {
		timeline->lead_ms =
			newest_ms - (just_booted ? timeline->booted_ms : now.wall_ms - 1);
		timeline->sampled_ms = PM_MIN(timeline->sampled_ms, timeline->booted_ms);
	}
}

static void follow_clock_step(struct timeline *timeline, struct store *store,
			      struct clock_reading now, int64_t step_ms)
{
	int64_t moved_ms = timeline->moved_back_ms;
	bool corrects_boot = timeline->unchecked_after_ms &&
			     (timeline->lead_ms || moved_ms || now.uptime_ms < SUSPECT_MS);

	timeline->booted_ms += step_ms;
	timeline->sampled_ms += step_ms;
	timeline->old_lead_ms = timeline->lead_ms;
	timeline->lead_ms -= step_ms;
	if (llabs(step_ms) < DRIFT_MS) {
		timeline->lead_ms = PM_MAX(timeline->lead_ms, 0);
		return;
	}
	timeline->stepped_uptime_ms = now.uptime_ms;
	/* The clock that we believed has been corrected, so the dates move forward again. */
	if (moved_ms && step_ms > moved_ms - DRIFT_MS &&
	    (corrects_boot || step_ms < moved_ms + DRIFT_MS)) {
		move_dates(timeline, store, timeline->moved_after_ms, moved_ms);
		timeline->moved_back_ms = 0;
	}
	if (timeline->lead_ms < 0 && corrects_boot)
		move_dates(timeline, store, timeline->unchecked_after_ms, -timeline->lead_ms);
	else if (timeline->lead_ms < 0)
		lengthen_leap(store, newest_date(store), -timeline->lead_ms);
	timeline->lead_ms = PM_MAX(timeline->lead_ms, 0);
	if (!timeline->lead_ms || step_ms < 0)
		timeline->unchecked_after_ms = 0;
}

/* If the clock went back by the sum of its last few leaps, the newest of those. Otherwise none. */
static struct leap leap_to_undo(struct store *store, int64_t lead_ms)
{
	sqlite3_stmt *rows = newest_leaps(store);
	struct leap newest = { 0 }, leap;

	while (lead_ms >= DRIFT_MS && next_leap(store, rows, &leap)) {
		lead_ms -= leap.ms;
		newest = newest.ms > 0 ? newest : leap;
	}
	sqlite3_finalize(rows);
	return llabs(lead_ms) < DRIFT_MS ? newest : (struct leap){ 0 };
}

/* The newest leap that is as long as the lead. If there is none, all dates will have to move. */
static struct leap leap_with_room(struct store *store, int64_t lead_ms)
{
	sqlite3_stmt *rows = newest_leaps(store);
	struct leap leap = { 0 };

	while (leap.ms <= lead_ms - DRIFT_MS && next_leap(store, rows, &leap))
		continue;
	sqlite3_finalize(rows);
	return leap.ms > lead_ms - DRIFT_MS ? leap : (struct leap){ 0 };
}

/*
 * A clock that is behind the history is wrong now, or was wrong before. It is believed if it undoes
 * a recent leap, or has kept its time for long enough: see docs/history.md.
 */
static bool clock_is_believed(const struct timeline *timeline, struct store *store,
			      struct clock_reading now, struct leap leap)
{
	int64_t date_ms = now.wall_ms + timeline->lead_ms;
	int64_t since_step_ms = now.uptime_ms - timeline->stepped_uptime_ms;
	int64_t history_ms = date_ms - since_step_ms - sample_after(store, 0).time_ms;

	return !newest_date(store) || (leap.ms && date_ms - leap.after_ms - leap.ms < SUSPECT_MS) ||
	       since_step_ms >= PM_MIN(timeline->lead_ms, SUSPECT_MS) ||
	       since_step_ms >= PM_MAX(history_ms, HOUR_MS);
}

/* While the clock is behind the history: moves stored dates back to meet it, if it is believed. */
static void remove_lead(struct timeline *timeline, struct store *store, struct clock_reading now)
{
	struct leap leap;

	while (!store->failed && (leap = leap_to_undo(store, timeline->lead_ms)).ms > 0)
		move_dates(timeline, store, leap.after_ms,
			   timeline->lead_ms - leap.ms < DRIFT_MS ? -timeline->lead_ms : -leap.ms);
	if (timeline->lead_ms < DRIFT_MS) {
		timeline->lead_ms = 0;
		return;
	}
	leap = leap_with_room(store, timeline->lead_ms);
	if (!clock_is_believed(timeline, store, now, leap))
		return;
	timeline->moved_after_ms = leap.after_ms;
	timeline->moved_back_ms = timeline->lead_ms;
	move_dates(timeline, store, leap.after_ms, -timeline->lead_ms);
}

void timeline_follow(struct timeline *timeline, struct store *store, struct clock_reading now)
{
	bool new_boot = now.boot != timeline->boot || (!now.boot && !timeline->followed);
	int64_t step_ms = now.wall_ms - now.uptime_ms - timeline->booted_ms;
	int64_t lead_ms = timeline->lead_ms;
	bool stepped = llabs(step_ms) >= 1000;

	if (new_boot)
		begin_boot(timeline, store, now);
	else if (stepped)
		follow_clock_step(timeline, store, now, whole_seconds(step_ms) * 1000);
	if (timeline->lead_ms)
		remove_lead(timeline, store, now);
	if (new_boot || stepped || timeline->lead_ms != lead_ms)
		timeline_write(timeline, store);
	timeline->followed = true;
	timeline->now_ms = now.wall_ms;
}

static bool is_since_last_sample(const struct timeline *timeline, int64_t time_ms)
{
	return time_ms > timeline->sampled_ms - DRIFT_MS && time_ms < timeline->now_ms + DRIFT_MS;
}

int64_t timeline_date_event(const struct timeline *timeline, int64_t time_ms)
{
	int64_t if_old_ms = time_ms + timeline->old_lead_ms - timeline->lead_ms;

	if (!is_since_last_sample(timeline, time_ms) && is_since_last_sample(timeline, if_old_ms))
		time_ms = if_old_ms;
	if (time_ms >= timeline->now_ms + DRIFT_MS)
		time_ms = PM_MIN(if_old_ms, timeline->now_ms);
	return time_ms + timeline->lead_ms;
}

int64_t timeline_ago(struct store *store, int64_t now_ms, int64_t age_ms)
{
	sqlite3_stmt *rows = newest_leaps(store);
	int64_t date_ms = now_ms - age_ms;
	struct leap leap;

	while (date_ms > 0 && next_leap(store, rows, &leap))
		if (leap.after_ms + leap.ms > date_ms)
			date_ms -= leap.ms;
	sqlite3_finalize(rows);
	return date_ms;
}
