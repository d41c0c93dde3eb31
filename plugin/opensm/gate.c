/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "gate.h"

#include <pthread.h>
#include <stdatomic.h>

/* Those inside hold it for reading. By default a waiting writer keeps no reader out. */
static pthread_rwlock_t inside = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool closed;

bool pm_gate_enter(void)
{
	pthread_rwlock_rdlock(&inside);
	if (!closed)
		return true;
	pm_gate_leave();
	return false;
}

void pm_gate_leave(void)
{
	pthread_rwlock_unlock(&inside);
}

void pm_gate_wait(void)
{
	pthread_rwlock_wrlock(&inside);
	pthread_rwlock_unlock(&inside);
}

void pm_gate_close(void)
{
	closed = true;
	pm_gate_wait();
}
