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
	bool asked; /* since the present run began, so another must follow */
	bool running, joinable;
};

/*
 * With the lock held: runs the job, or runs it again after the present run. False, with errno set,
 * if no thread can be started.
 */
bool pm_worker_ask(struct pm_worker *worker);

/* Without the lock: joins the thread if it has finished its work. */
void pm_worker_join(struct pm_worker *worker);

#endif
