/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "two_cores.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* The scheduler may leave a new thread on our core for most of its short life. */
static bool start_elsewhere(pthread_t *thread, void *(*job)(void *half), void *half)
{
	pthread_attr_t attributes;
	cpu_set_t others;

	if (sched_getaffinity(0, sizeof(others), &others) || pthread_attr_init(&attributes))
		return false;
	CPU_CLR(sched_getcpu(), &others);

	bool started = !pthread_attr_setaffinity_np(&attributes, sizeof(others), &others) &&
		       !pthread_create(thread, &attributes, job, half);

	pthread_attr_destroy(&attributes);
	return started;
}

void run_on_two_cores(void *(*job)(void *half), void *first, void *second)
{
	pthread_t thread;
	bool started = start_elsewhere(&thread, job, second);

	job(first);
	if (started)
		pthread_join(thread, NULL);
	else
		job(second);
}
