/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Jobs that may block. Each has a thread of its own, which exists only while it has work. */
#ifndef OSMPERFMGR_OS_WORKERS_H
#define OSMPERFMGR_OS_WORKERS_H

#include "osmperfmgr/os/system.h"

struct pm_worker {
	/* The owner sets these once. */
	const char *name; /* of the thread */
	pthread_mutex_t *lock;
	void (*run)(struct pm_worker *worker);	     /* without the lock */
	void (*after_run)(struct pm_worker *worker); /* with it */
	void *context;

	/* Guarded by the lock. */
	pthread_t thread;
	uint64_t asked, done; /* a run serves all that was asked before it began */
	int64_t began_us;
	bool running, joinable;
};

/* With the lock held: has the job run once more. False, with errno set, if there is no thread. */
bool pm_worker_ask(struct pm_worker *worker);

/* Without the lock: joins the thread if it has finished its work. */
void pm_worker_join(struct pm_worker *worker);

#endif
