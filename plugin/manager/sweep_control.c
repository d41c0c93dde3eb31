/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "sweep_control.h"

#include <errno.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

#define DISABLE_MS 900
#define RECHECK_WAIT_MS 1000

/* A waiting client uses one of the socket's places, even after it has hung up. */
#define MOST_WAITERS 16

static bool enable_locked(struct pm_manager *manager, struct pm_error *error)
{
	if (manager->closing)
		return pm_fail(error, "%s is exiting", pm_host_name(manager->host));
	if (!manager->db)
		manager->db = pm_db_create();
	if (!manager->db || !pm_job_ask(manager, PM_JOB_ENGINE))
		return pm_fail(error, "cannot enable: %s", strerror(errno));
	manager->enabled = true;
	pthread_cond_broadcast(&manager->progress);
	return true;
}

bool pm_enable(struct pm_manager *manager, struct pm_error *error)
{
	pm_lock(manager);

	bool done = manager->enabled || enable_locked(manager, error);

	manager->config.enabled = done;
	pm_unlock(manager);
	return done;
}

static void stop(struct pm_manager *manager, bool for_good)
{
	pm_lock(manager);
	manager->closing |= for_good;
	manager->config.enabled = false;
	manager->enabled = false;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
	pm_wake(manager);
}

const char *pm_unsaved_name(const struct pm_manager *manager)
{
	return *manager->state_file ? manager->state_file : "a dump";
}

void pm_disable(struct pm_manager *manager)
{
	stop(manager, false);
	if (!pm_jobs_finish(manager, pm_in_ms(DISABLE_MS)) && !manager->enabled)
		pm_log(manager, PM_LOG_ERROR,
		       "disabled, but a slow disk or device is still busy; %s may not be saved yet",
		       pm_unsaved_name(manager));
}

void pm_manager_close(struct pm_manager *manager)
{
	stop(manager, true);
}

/* Why no sweep can begin, as of the engine's last try, or NULL. */
static const char *obstacle(const struct pm_manager *manager)
{
	const char *unbound = manager->problems[PM_PROBLEM_BIND];

	return unbound ? unbound : manager->problems[PM_PROBLEM_LOCAL_PORT];
}

static bool sweep_locked(struct pm_manager *manager, uint32_t wait_ms, struct pm_error *error)
{
	int64_t deadline_us = pm_in_ms(wait_ms ? wait_ms : RECHECK_WAIT_MS);
	uint64_t ticket = manager->sweeps_asked + 1;

	if (manager->enabled) {
		manager->sweeps_asked = ticket;
		pm_wake(manager);
	}
	for (bool in_time = true; manager->sweeps_served < ticket;
	     in_time = pm_cond_wait(&manager->progress, &manager->lock, deadline_us)) {
		const char *why = obstacle(manager);

		if (!manager->enabled)
			return pm_fail(error,
				       "the performance manager is disabled; enable it first");
		/* The obstacle may be gone by now, so wait for a try that follows our request. */
		if (why && (manager->sweeps_checked >= ticket || !in_time ||
			    !pm_job_busy(manager, PM_JOB_ENGINE)))
			return pm_fail(error, "%s", why);
		if (manager->sweeps_without_topology >= ticket &&
		    manager->problems[PM_PROBLEM_DISCOVERY])
			return pm_fail(error, "the fabric is not known yet: discovery %s",
				       manager->problems[PM_PROBLEM_DISCOVERY]);
		if (!why && !wait_ms)
			break;
		if (!in_time)
			return pm_fail(error, "no sweep ended within %s",
				       pm_duration_text(wait_ms).text);
	}
	return true;
}

bool pm_sweep_request(struct pm_manager *manager, uint32_t wait_ms, struct pm_error *error)
{
	pm_lock(manager);

	bool crowded = wait_ms && manager->sweep_waiters >= MOST_WAITERS;

	manager->sweep_waiters++;

	bool done = crowded ? pm_fail(error, "too many clients wait for a sweep") :
			      sweep_locked(manager, wait_ms, error);

	manager->sweep_waiters--;
	pm_unlock(manager);
	return done;
}
