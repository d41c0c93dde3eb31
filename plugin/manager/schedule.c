/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "schedule.h"

#include "osmperfmgr/os/control.h"
#include "state_file.h"

/* How long a sweep waits for a state file to be read or written, before it goes on without. */
#define DISK_PATIENCE_MS 2000

/* The least time between two looks at our files, unless a sweep was asked for. */
#define LOOK_MS 1000

bool pm_engine_sweep_due(struct pm_engine *engine)
{
	const struct pm_manager *manager = engine->manager;

	return pm_engine_elapsed(engine, engine->period_began_us, manager->config.period_ms) ||
	       manager->sweeps_asked > engine->ended_ticket;
}

static bool worth_waiting_for(struct pm_engine *engine, enum pm_job job)
{
	if (!pm_job_busy(engine->manager, job))
		return false;
	if (!pm_engine_elapsed(engine, engine->manager->workers[job].began_us, DISK_PATIENCE_MS))
		return true;
	engine->slow_disk |= job == PM_JOB_STATE;
	return false;
}

static enum pm_clear_policy clear_policy(const struct pm_engine *engine)
{
	const struct pm_manager *manager = engine->manager;
	uint64_t clears = manager->config.clears;
	bool allowed = engine->host.may_clear && engine->followed.may_clear;

	if (clears == PM_CLEARS_NEVER || (clears == PM_CLEARS_MASTER && !allowed))
		return PM_CLEAR_NOTHING;
	return *manager->state_file ? PM_CLEAR_AFTER_SAVE : PM_CLEAR_AT_ONCE;
}

/* Once before each sweep, which then serves only those who had asked by the time of the look. */
static void look_for_files(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (engine->looking)
		return;
	engine->sweep_ticket = manager->sweeps_asked;
	if (engine->sweep_ticket == engine->ended_ticket &&
	    engine->now.mono_us - engine->looked_us < LOOK_MS * INT64_C(1000))
		return;
	engine->looked_us = engine->now.mono_us;
	pm_control_check(manager->control);
	engine->looking = pm_state_look_again(manager);
}

static void begin_sweep(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	int64_t period_us = (int64_t)manager->config.period_ms * 1000;
	int64_t late_us = engine->now.mono_us - engine->period_began_us - period_us;

	look_for_files(engine);
	/* Read saved totals first, so that new readings are added to them. */
	if (((!engine->period_began_us || engine->looking) &&
	     worth_waiting_for(engine, PM_JOB_STATE)) ||
	    worth_waiting_for(engine, PM_JOB_INHERIT))
		return;
	/* With a new right to clear, pm_engine_track() must first ask for the file to inherit. */
	if (engine->host.may_clear && !engine->followed.may_clear)
		return;
	engine->scheduled = !engine->period_began_us || late_us >= 0;
	if (engine->scheduled)
		engine->period_began_us =
			engine->now.mono_us -
			(engine->period_began_us && late_us < period_us / 2 ? late_us : 0);
	pm_db_forget(manager->db, engine->now.wall_ms - (int64_t)manager->config.forget_ms);
	engine->looking = false;
	engine->sweeping = pm_sweep_begin(engine->sweep, engine->now);
	if (!engine->sweeping)
		pm_engine_wake_by(engine, pm_in_ms(1000));
}

static void save(struct pm_engine *engine)
{
	pm_state_save_soon(engine->manager);
	engine->saved_us = engine->now.mono_us;
}

/* Saves the totals before their counters are cleared, unless the disk is too slow. */
static void await_save(struct pm_engine *engine)
{
	const struct pm_worker *worker = &engine->manager->workers[PM_JOB_STATE];

	if (!engine->save_ticket) {
		save(engine);
		engine->save_ticket = worker->asked;
	}
	if (worker->done < engine->save_ticket && worth_waiting_for(engine, PM_JOB_STATE))
		return;
	engine->save_ticket = 0;
	pm_sweep_saved(engine->sweep);
}

void pm_engine_start_work(struct pm_engine *engine)
{
	pm_sweep_set_policy(engine->sweep, clear_policy(engine));
	if (!engine->sweeping && engine->may_sweep && pm_engine_sweep_due(engine))
		begin_sweep(engine);
	if (pm_sweep_phase(engine->sweep) == PM_PHASE_SAVING)
		await_save(engine);
}

static void end_sweep(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	int64_t period_us = (int64_t)manager->config.period_ms * 1000;
	int64_t missed = (engine->now.mono_us - engine->period_began_us) / period_us;

	/* The sweeps whose time has passed are skipped, not made up for. */
	if (engine->scheduled && missed) {
		manager->db->stat[PM_STAT_OVERRUNS]++;
		engine->period_began_us += missed * period_us;
	}
	engine->sweeping = false;
	engine->ended_ticket = engine->sweep_ticket;
	manager->unsaved = *manager->state_file;
	if (pm_path_given(manager->config.periodic_file) &&
	    (!engine->dumped_us ||
	     engine->now.mono_us + period_us / 2 >=
		     engine->dumped_us + (int64_t)manager->config.periodic_interval_ms * 1000)) {
		engine->dumped_us = engine->now.mono_us;
		pm_job_ask(manager, PM_JOB_DUMP);
	}
}

void pm_engine_end_work(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	enum pm_phase phase = engine->sweep ? pm_sweep_phase(engine->sweep) : PM_PHASE_IDLE;

	if (engine->sweeping && phase == PM_PHASE_IDLE) {
		end_sweep(engine);
		pm_engine_wake_by(engine, 0);
	}
	if (phase == PM_PHASE_SAVING && !engine->save_ticket)
		pm_engine_wake_by(engine, 0);
	if (pm_job_busy(manager, PM_JOB_STATE))
		worth_waiting_for(engine, PM_JOB_STATE);
	else if (manager->unsaved &&
		 pm_engine_elapsed(engine, engine->saved_us, manager->config.state_interval_ms))
		save(engine);
}
