/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/sweep/schedule.h"

#include "osmperfmgr/db/clock.h"

/* How long a sweep waits for a state file. It is longer on a disk that is slow but works. */
#define DISK_PATIENCE_MS 2000
#define MOST_PATIENCE_MS 30000

/* How often sweeps that nobody asked for look for a file that is still unread. */
#define LOOK_MS 1000

/* Each save is synced, so those for clears or for alerts are limited to this rate and burst. */
#define SAVE_SPACING_US INT64_C(5000000)
#define SAVE_BURST 12

#define RETRY_US 1000000

/* A discovery's rest, in multiples of the time that it took. */
#define REST_FACTOR 9

bool pm_schedule_elapsed(struct pm_schedule *schedule, int64_t now_us, int64_t then_us, uint64_t ms)
{
	int64_t when_us = then_us + (int64_t)ms * 1000;

	if (!then_us || now_us >= when_us)
		return true;
	pm_schedule_wake_by(schedule, when_us);
	return false;
}

static int64_t period_us(const struct pm_schedule *schedule)
{
	return (int64_t)schedule->saving->config->period_ms * 1000;
}

/* Inherited totals and alerts wait for a reading, so they make one due. */
bool pm_schedule_sweep_due(struct pm_schedule *schedule, int64_t now_us)
{
	return pm_schedule_elapsed(schedule, now_us, schedule->period_began_us,
				   schedule->saving->config->period_ms) ||
	       schedule->asked > schedule->served || schedule->db->inherited;
}

static bool worth_waiting_for(struct pm_schedule *schedule, int64_t now_us, enum pm_task task)
{
	const struct pm_saving *saving = schedule->saving;
	int64_t patience_ms =
		PM_MIN(PM_MAX(saving->took_us / 500, DISK_PATIENCE_MS), MOST_PATIENCE_MS);

	if (!pm_saving_busy(saving, task))
		return false;
	if (!pm_schedule_elapsed(schedule, now_us, saving->tasks[task].began_us,
				 (uint64_t)patience_ms))
		return true;
	schedule->slow_disk |= task == PM_TASK_STATE;
	return false;
}

/* Our own file comes before the other manager's, and both before new readings. */
static bool waits_for_own_file(struct pm_schedule *schedule, int64_t now_us)
{
	return !schedule->saving->file_current &&
	       worth_waiting_for(schedule, now_us, PM_TASK_STATE);
}

static void try_inheriting(struct pm_schedule *schedule, int64_t now_us)
{
	struct pm_saving *saving = schedule->saving;

	if (saving->inherit_pending && !saving->merging &&
	    !pm_saving_busy(saving, PM_TASK_INHERIT) && !waits_for_own_file(schedule, now_us) &&
	    (!saving->inherit_tried ||
	     pm_schedule_elapsed(schedule, now_us, saving->tasks[PM_TASK_INHERIT].began_us,
				 saving->config->state_interval_ms)))
		pm_saving_ask(saving, PM_TASK_INHERIT, now_us);
}

/* Once before a sweep, tries again whatever keeps totals from us or holds clears back. */
static void look_again(struct pm_schedule *schedule, int64_t now_us)
{
	struct pm_saving *saving = schedule->saving;

	if (schedule->looking || (schedule->asked == schedule->served && schedule->looked_us &&
				  now_us - schedule->looked_us < LOOK_MS * INT64_C(1000)))
		return;
	schedule->looking = true;
	schedule->looked_us = now_us;
	saving->inherit_tried = false;
	if (!saving->file_current && !saving->merging && !pm_saving_busy(saving, PM_TASK_STATE))
		pm_saving_save_soon(saving, now_us);
}

bool pm_schedule_awaits_silences(struct pm_schedule *schedule, int64_t now_us)
{
	struct pm_saving *saving = schedule->saving;

	if (!pm_saving_heeds_master(saving))
		return false;
	if (!schedule->silences_asked && !pm_saving_busy(saving, PM_TASK_INHERIT))
		pm_saving_ask(saving, PM_TASK_INHERIT, now_us);
	schedule->silences_asked = worth_waiting_for(schedule, now_us, PM_TASK_INHERIT);
	return schedule->silences_asked;
}

static bool waits_for_files(struct pm_schedule *schedule, int64_t now_us)
{
	look_again(schedule, now_us);
	try_inheriting(schedule, now_us);
	return waits_for_own_file(schedule, now_us) ||
	       pm_schedule_awaits_silences(schedule, now_us) ||
	       worth_waiting_for(schedule, now_us, PM_TASK_INHERIT);
}

static void begin_sweep(struct pm_schedule *schedule, struct pm_sweep *sweep, struct pm_time now)
{
	int64_t late_us = now.mono_us - schedule->period_began_us - period_us(schedule);
	bool keeps_time = schedule->period_began_us && late_us < period_us(schedule) / 2;

	schedule->looking = false;
	schedule->periodic = !schedule->period_began_us || late_us >= 0;
	if (schedule->periodic)
		schedule->period_began_us = now.mono_us - (keeps_time ? late_us : 0);
	schedule->serving = schedule->asked;
	schedule->sweeping = pm_sweep_begin(sweep, now);
	if (!schedule->sweeping)
		pm_schedule_wake_by(schedule, now.mono_us + RETRY_US);
}

/* A token bucket: the credit is when the saves so far would have ended at the steady rate. */
static bool may_save(int64_t *credit_us, int64_t now_us)
{
	if (*credit_us > now_us + (SAVE_BURST - 1) * SAVE_SPACING_US)
		return false;
	*credit_us = PM_MAX(*credit_us, now_us) + SAVE_SPACING_US;
	return true;
}

/* Counts leave the hardware only once they are on the disk. Otherwise they stay there for now. */
static void await_save(struct pm_schedule *schedule, struct pm_sweep *sweep, int64_t now_us)
{
	struct pm_saving *saving = schedule->saving;

	if (!schedule->awaited_save) {
		if (!may_save(&schedule->clears_credit_us, now_us)) {
			pm_sweep_saved(sweep, false);
			return;
		}
		schedule->awaited_save = saving->saves_begun + 1;
		pm_saving_save_soon(saving, now_us);
	}

	bool saved = saving->last_good_save >= schedule->awaited_save;

	if (!saved && worth_waiting_for(schedule, now_us, PM_TASK_STATE))
		return;
	schedule->awaited_save = 0;
	pm_sweep_saved(sweep, saved);
}

bool pm_schedule_may_spot_poll(const struct pm_schedule *schedule, const struct pm_sweep *sweep)
{
	const struct pm_saving *saving = schedule->saving;
	bool totals_awaited = schedule->db->inherited || pm_saving_busy(saving, PM_TASK_INHERIT) ||
			      !pm_saving_caught_up(saving);

	return !schedule->sweeping && !schedule->spot_polling && schedule->period_began_us &&
	       !totals_awaited && pm_sweep_phase(sweep) == PM_PHASE_IDLE;
}

static void drive_watch(struct pm_schedule *schedule, struct pm_sweep *sweep, struct pm_time now,
			bool allowed)
{
	if (!allowed || !pm_schedule_may_spot_poll(schedule, sweep) ||
	    pm_schedule_sweep_due(schedule, now.mono_us)) {
		pm_sweep_pause_watch(sweep);
		return;
	}
	if (pm_sweep_watch(sweep, now, schedule->period_began_us + period_us(schedule)))
		schedule->spot_polling = pm_sweep_begin_spot(sweep, now);
}

/* Inherited alerts come only with the sweep that they make due, which judges everything. */
static void review_spot_polls(struct pm_schedule *schedule, struct pm_sweep *sweep,
			      struct pm_time now)
{
	if (pm_sweep_review_due(sweep) && !schedule->db->inherited &&
	    !pm_schedule_awaits_silences(schedule, now.mono_us))
		pm_sweep_review(sweep, now);
}

void pm_schedule_drive(struct pm_schedule *schedule, struct pm_sweep *sweep, struct pm_time now,
		       struct pm_turn_facts facts)
{
	/* A new right to clear must first reach pm_saving_follow_right(), which inherits. */
	bool followed = !facts.may_clear || schedule->saving->may_clear;

	if (!schedule->sweeping && !schedule->spot_polling &&
	    pm_sweep_phase(sweep) == PM_PHASE_IDLE && facts.may_begin && followed &&
	    pm_schedule_sweep_due(schedule, now.mono_us) && !waits_for_files(schedule, now.mono_us))
		begin_sweep(schedule, sweep, now);

	/* The other manager's totals come before any reading that could lead to a clear. */
	bool must_inherit = schedule->saving->inherit_pending && !schedule->saving->inherit_tried;

	/* Before the watch can begin another interval, and again in case it has just ended one. */
	review_spot_polls(schedule, sweep, now);
	drive_watch(schedule, sweep, now, facts.may_watch && followed && !must_inherit);
	review_spot_polls(schedule, sweep, now);
	pm_sweep_set_policy(sweep, pm_saving_clear_policy(schedule->saving, facts.may_clear));
	if (pm_sweep_phase(sweep) == PM_PHASE_SAVING)
		await_save(schedule, sweep, now.mono_us);
}

static void end_sweep(struct pm_schedule *schedule, int64_t now_us)
{
	struct pm_saving *saving = schedule->saving;
	const struct pm_config *config = saving->config;
	int64_t missed = (now_us - schedule->period_began_us) / period_us(schedule);

	/* The sweeps whose time has passed are skipped, not made up for. */
	if (schedule->periodic && missed) {
		schedule->db->stat[PM_STAT_OVERRUNS]++;
		schedule->period_began_us += missed * period_us(schedule);
	}
	schedule->sweeping = false;
	schedule->served = schedule->serving;
	saving->unsaved = saving->has_file;
	if (saving->merging)
		pm_saving_save_soon(saving, now_us);
	if (pm_path_given(config->periodic_file) &&
	    (!schedule->dumped_us ||
	     now_us + period_us(schedule) / 2 >=
		     schedule->dumped_us + (int64_t)config->periodic_interval_ms * 1000)) {
		schedule->dumped_us = now_us;
		pm_saving_ask(saving, PM_TASK_DUMP, now_us);
	}
}

/* The times in our file are compared with another manager's, so they follow a step of the clock. */
static void follow_clock(struct pm_schedule *schedule, struct pm_time now)
{
	pm_db_now(schedule->db, now);
	if (schedule->clock_offset_ms && schedule->clock_offset_ms != schedule->db->clock_offset_ms)
		pm_saving_save_soon(schedule->saving, now.mono_us);
	schedule->clock_offset_ms = schedule->db->clock_offset_ms;
}

/* An alert must outlast a kill, and reach the manager that takes over. */
static void follow_alerts(struct pm_schedule *schedule, int64_t now_us)
{
	if (schedule->alert_changes == schedule->db->alert_changes)
		return;
	if (may_save(&schedule->alerts_credit_us, now_us)) {
		schedule->alert_changes = schedule->db->alert_changes;
		pm_saving_save_soon(schedule->saving, now_us);
	} else {
		pm_schedule_wake_by(schedule, now_us + SAVE_SPACING_US);
	}
}

bool pm_schedule_follow_up(struct pm_schedule *schedule, const struct pm_sweep *sweep,
			   struct pm_time now)
{
	int64_t now_us = now.mono_us;
	struct pm_saving *saving = schedule->saving;
	uint64_t interval_ms = saving->config->state_interval_ms;
	enum pm_phase phase = sweep ? pm_sweep_phase(sweep) : PM_PHASE_IDLE;
	bool ended = schedule->sweeping && phase == PM_PHASE_IDLE;

	if (ended)
		end_sweep(schedule, now_us);
	if (schedule->spot_polling && phase == PM_PHASE_IDLE) {
		schedule->spot_polling = false;
		saving->unsaved = saving->has_file;
		/* A sweep may have fallen due meanwhile. */
		pm_schedule_wake_by(schedule, 0);
	}
	if (ended || (phase == PM_PHASE_SAVING && !schedule->awaited_save))
		pm_schedule_wake_by(schedule, 0);
	if (sweep)
		pm_schedule_wake_by(schedule, pm_sweep_watch_deadline(sweep));
	follow_clock(schedule, now);
	follow_alerts(schedule, now_us);
	if (pm_saving_busy(saving, PM_TASK_STATE))
		worth_waiting_for(schedule, now_us, PM_TASK_STATE);
	else if (saving->unsaved &&
		 pm_schedule_elapsed(schedule, now_us, saving->asked_us, interval_ms))
		pm_saving_save_soon(saving, now_us);
	if (!schedule->sweeping && !schedule->spot_polling)
		try_inheriting(schedule, now_us);
	return ended;
}

bool pm_schedule_discovery(struct pm_schedule *schedule, struct pm_discovery_pace *pace,
			   int64_t now_us, uint64_t interval_ms)
{
	if (pace->running ||
	    !(pace->prompted ||
	      pm_schedule_elapsed(schedule, now_us, pace->began_us, interval_ms)) ||
	    !pm_schedule_elapsed(schedule, now_us, pace->rested_us, 0))
		return false;
	*pace = (struct pm_discovery_pace){ .began_us = now_us, .running = true };
	return true;
}

void pm_schedule_discovery_ended(struct pm_discovery_pace *pace, int64_t now_us)
{
	if (pace->running)
		pace->rested_us = now_us + REST_FACTOR * (now_us - pace->began_us) + 1;
	pace->running = false;
}

void pm_schedule_interrupt(struct pm_schedule *schedule)
{
	schedule->sweeping = schedule->spot_polling = schedule->looking = false;
	schedule->awaited_save = 0;
	schedule->period_began_us = 0;
}
