/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/workers.h"

static void *work(void *argument)
{
	struct pm_worker *worker = argument;

	pthread_mutex_lock(worker->lock);
	while (worker->running) {
		worker->asked = false;
		pthread_mutex_unlock(worker->lock);
		worker->run(worker);
		pthread_mutex_lock(worker->lock);
		worker->running = worker->asked;
		worker->after_run(worker);
	}
	pthread_mutex_unlock(worker->lock);
	return NULL;
}

bool pm_worker_ask(struct pm_worker *worker)
{
	if (!worker->running) {
		if (worker->joinable)
			pthread_detach(worker->thread);
		worker->running = pm_thread_start(&worker->thread, worker->name, work, worker);
		worker->joinable = worker->running;
	}
	worker->asked = worker->running;
	return worker->running;
}

void pm_worker_join(struct pm_worker *worker)
{
	pthread_mutex_lock(worker->lock);

	bool ended = worker->joinable && !worker->running;
	pthread_t thread = worker->thread;

	if (ended)
		worker->joinable = false;
	pthread_mutex_unlock(worker->lock);
	if (ended)
		pthread_join(thread, NULL);
}
