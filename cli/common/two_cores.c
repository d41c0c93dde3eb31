/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "two_cores.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct work {
	part_fn *job;
	void *context;
	uint32_t parts;
	_Atomic uint32_t next;
};

static void *take_parts(void *argument)
{
	struct work *work = argument;

	for (uint32_t part; (part = atomic_fetch_add(&work->next, 1)) < work->parts;)
		work->job(work->context, part);
	return NULL;
}

/* The scheduler may leave a new thread on our core for most of its short life. */
static bool start_elsewhere(pthread_t *thread, struct work *work)
{
	pthread_attr_t attributes;
	cpu_set_t others;

	if (sched_getaffinity(0, sizeof(others), &others) || pthread_attr_init(&attributes))
		return false;
	CPU_CLR(sched_getcpu(), &others);

	bool started = !pthread_attr_setaffinity_np(&attributes, sizeof(others), &others) &&
		       !pthread_create(thread, &attributes, take_parts, work);

	pthread_attr_destroy(&attributes);
	return started;
}

void run_on_two_cores(part_fn *job, void *context, uint32_t parts)
{
	struct work work = { .job = job, .context = context, .parts = parts };
	pthread_t thread;
	bool started = parts > 1 && start_elsewhere(&thread, &work);

	take_parts(&work);
	if (started)
		pthread_join(thread, NULL);
}
