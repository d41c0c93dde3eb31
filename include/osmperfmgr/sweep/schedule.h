/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When an enabled manager sweeps, saves, dumps and discovers. It has no clock: each call gives the
 * time, and lowers wake_us to when the next one is needed.
 */
#ifndef OSMPERFMGR_SWEEP_SCHEDULE_H
#define OSMPERFMGR_SWEEP_SCHEDULE_H

#include "osmperfmgr/sweep/saving.h"

/* Fill in the first two, and leave the rest zero. */
struct pm_schedule {
	struct pm_saving *saving;
	struct pm_db *db;

	/* The driver reads and resets these two. */
	int64_t wake_us;
	bool slow_disk; /* a state task has outlasted our patience */

	/* Requests for a sweep are counted. One sweep serves all that came before it began. */
	uint64_t asked, serving, served;

	int64_t period_began_us, dumped_us, looked_us; /* 0 until the first */
	int64_t clears_credit_us, alerts_credit_us;    /* see may_save() */
	uint32_t alert_changes;			       /* the DB's, as of the last save for them */
	int64_t clock_offset_ms;		       /* the DB's, as of the last turn */
	uint64_t awaited_save;			       /* 0 unless the sweep waits for one */
	bool sweeping, spot_polling;
	bool silences_asked;
	bool periodic; /* this sweep is the period's own */
	bool looking;  /* unread files have been tried again for the sweep that is due */
};

static inline void pm_schedule_wake_by(struct pm_schedule *schedule, int64_t mono_us)
{
	schedule->wake_us = PM_MIN(schedule->wake_us, mono_us);
}

/* True if that long has passed since then, or then is 0. If not, schedules a wake-up. */
bool pm_schedule_elapsed(struct pm_schedule *schedule, int64_t now_us, int64_t then_us,
			 uint64_t ms);

bool pm_schedule_sweep_due(struct pm_schedule *schedule, int64_t now_us);

/* A standby reads the master's silences before it judges anything new. True while that lasts. */
bool pm_schedule_awaits_silences(struct pm_schedule *schedule, int64_t now_us);

/* What the driver knows at this turn. */
struct pm_turn_facts {
	bool may_clear; /* the host allows clears */
	bool may_begin; /* the local port is usable */
	bool may_watch; /* it was when last checked, and the SM is not sweeping */
};

/* Before taking requests: begins a sweep that is due, or moves the watch or a save on. */
void pm_schedule_drive(struct pm_schedule *schedule, struct pm_sweep *sweep, struct pm_time now,
		       struct pm_turn_facts facts);

/* False while a sweep or a spot poll is under way, or saved totals wait for a sweep. */
bool pm_schedule_may_spot_poll(const struct pm_schedule *schedule, const struct pm_sweep *sweep);

/* After taking them. Asks for saves and dumps, and is true if a sweep has just ended. */
bool pm_schedule_follow_up(struct pm_schedule *schedule, const struct pm_sweep *sweep,
			   struct pm_time now);

/* Start with zeros. */
struct pm_discovery_pace {
	int64_t began_us, rested_us; /* of the last run */
	bool running;
	/* The driver sets this when the fabric may have changed since the last run began. */
	bool prompted;
};

/* True if a discovery is to begin now. It then counts as running. */
bool pm_schedule_discovery(struct pm_schedule *schedule, struct pm_discovery_pace *pace,
			   int64_t now_us, uint64_t interval_ms);

/* A rest follows, which keeps discovery under a tenth of the time. */
void pm_schedule_discovery_ended(struct pm_discovery_pace *pace, int64_t now_us);

/* With pm_sweep_stop(). The next sweep is due at once. */
void pm_schedule_interrupt(struct pm_schedule *schedule);

#endif
