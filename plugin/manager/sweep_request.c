/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "sweep_request.h"

#include "osmperfmgr/util/text.h"

#define RECHECK_WAIT_MS 1000

/* A waiter keeps its place on the socket even if it has hung up. */
#define MOST_WAITERS 16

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
		/* It may be over by now, so only a try that follows our request counts. */
		if (why && (manager->sweeps_checked >= ticket || !in_time ||
			    !pm_job_busy(manager, PM_JOB_ENGINE)))
			return pm_fail(error, "%s", why);
		if (manager->sweeps_undiscovered >= ticket &&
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
