/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "stop.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "osmperfmgr/util/base.h"

#define LAST_STEP_S 8

static volatile sig_atomic_t asked;

static void ask(int number)
{
	(void)number;
	if (!asked)
		alarm(LAST_STEP_S);
	asked = true;
}

void stop_signals_catch(void)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP };

	for (size_t i = 0; i < PM_ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], ask) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
}

bool stop_asked(void)
{
	return asked;
}

bool stop_asked_within(int64_t ms)
{
	sigset_t all, before;

	/* Otherwise a signal could come between the test and the sleep. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (!asked)
		ppoll(NULL, 0, &(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return asked;
}
