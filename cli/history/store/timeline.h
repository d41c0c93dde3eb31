/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps the history's dates and ages right under a wall clock that is not. Only the uptime shows
 * that time has passed: what the clock gains on it, or gains between two boots, is a "leap".
 * docs/history.md has the rules.
 */
#ifndef CLI_HISTORY_TIMELINE_H
#define CLI_HISTORY_TIMELINE_H

#include "store.h"

struct clock_reading {
	int64_t wall_ms, uptime_ms;
	int64_t boot; /* differs between boots; 0 if unknown */
};

/* All but the last two are the row of the table "clock". */
struct timeline {
	int64_t boot, booted_ms;    /* which boot, and its time by the clock */
	int64_t sampled_ms;	    /* the last sample, by the clock as it is now */
	int64_t lead_ms;	    /* added to the clock's times, while it is behind the history */
	int64_t old_lead_ms;	    /* the same for times from before its last step */
	int64_t stepped_uptime_ms;  /* the uptime at that step */
	int64_t unchecked_after_ms; /* later dates rest on the clock at boot; or 0 */
	int64_t moved_after_ms, moved_back_ms; /* the last move, if it may have to be undone */
	bool followed;			       /* this run has seen the clock */
	int64_t now_ms;			       /* the clock, as last seen */
};

void timeline_read(struct timeline *timeline, struct store *store);
void timeline_write(const struct timeline *timeline, struct store *store);

/* Within a transaction, and before anything is dated by this reading. It may move stored dates. */
void timeline_follow(struct timeline *timeline, struct store *store, struct clock_reading now);

/* The date to store for an event, whose time may be from before the clock's last step. */
int64_t timeline_date_event(const struct timeline *timeline, int64_t time_ms);

/* The date that is age_ms before now, not counting leaps. */
int64_t timeline_ago(struct store *store, int64_t now_ms, int64_t age_ms);

#endif
