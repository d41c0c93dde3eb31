/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Clocks, and threads that leave the host process's signals alone. */
#ifndef OSMPERFMGR_OS_SYSTEM_H
#define OSMPERFMGR_OS_SYSTEM_H

#include <pthread.h>
#include <time.h>

#include "osmperfmgr/util/base.h"

#define PM_NEVER INT64_MAX

struct pm_time pm_now(void);
int64_t pm_mono_us(void);

static inline int64_t pm_in_ms(int64_t ms)
{
	return pm_mono_us() + ms * 1000;
}

struct timespec pm_timespec(int64_t us);

/* The thread has all signals blocked. False with errno set on failure. */
bool pm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Condition variables wait on the monotonic clock. pm_cond_wait() is false at the deadline. */
void pm_cond_init(pthread_cond_t *cond);
bool pm_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_us);

#endif
