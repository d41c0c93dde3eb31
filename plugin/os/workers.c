/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "../manager/store.h"

static const struct {
	const char *name;
	void (*run)(struct pm_manager *manager);
} jobs[PM_JOBS] = {
	[PM_JOB_ENGINE] = { "osmperf-sweep", pm_engine_run },
	[PM_JOB_STATE] = { "osmperf-state", pm_state_run },
	[PM_JOB_INHERIT] = { "osmperf-inherit", pm_inherit_run },
	[PM_JOB_DUMP] = { "osmperf-dump", pm_dump_run },
	[PM_JOB_DISCOVER] = { "osmperf-disco", pm_discover_run },
};

static void *work(void *argument)
{
	struct pm_worker *worker = argument;
	struct pm_manager *manager = worker->manager;

	pm_lock(manager);
	while (worker->done != worker->asked) {
		uint64_t serving = worker->asked;

		worker->began_us = pm_mono_us();
		pm_unlock(manager);
		jobs[worker - manager->workers].run(manager);
		pm_lock(manager);
		worker->done = serving;
		pm_wake(manager);
	}
	worker->running = false;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
	return NULL;
}

bool pm_job_ask(struct pm_manager *manager, enum pm_job job)
{
	struct pm_worker *worker = &manager->workers[job];

	if (!worker->running) {
		if (worker->joinable)
			pthread_detach(worker->thread);
		worker->manager = manager;
		worker->began_us = pm_mono_us();
		worker->running = pm_thread_start(&worker->thread, jobs[job].name, work, worker);
		worker->joinable = worker->running;
	}
	worker->asked += worker->running;
	return worker->running;
}

static bool any_busy(const struct pm_manager *manager)
{
	for (enum pm_job job = 0; job < PM_JOBS; job++)
		if (pm_job_busy(manager, job))
			return true;
	return false;
}

bool pm_jobs_finish(struct pm_manager *manager, int64_t deadline_us)
{
	pthread_t ended[PM_JOBS];
	uint32_t count = 0;

	pm_lock(manager);
	/* Someone may enable again while we wait. */
	while (any_busy(manager) && !manager->enabled &&
	       pm_cond_wait(&manager->progress, &manager->lock, deadline_us))
		;
	for (struct pm_worker *worker = manager->workers; worker != manager->workers + PM_JOBS;
	     worker++) {
		if (worker->joinable && !worker->running) {
			ended[count++] = worker->thread;
			worker->joinable = false;
		}
	}

	bool finished = !any_busy(manager);

	pm_unlock(manager);
	while (count)
		pthread_join(ended[--count], NULL);
	return finished;
}
