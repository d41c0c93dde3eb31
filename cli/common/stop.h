/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lets a command that runs for ever finish its step when it is told to stop. */
#ifndef CLI_COMMON_STOP_H
#define CLI_COMMON_STOP_H

#include <stdbool.h>
#include <stdint.h>

/*
 * From now on SIGTERM, SIGINT and SIGHUP only ask us to stop, unless they were being ignored. A
 * process that is still there 8 s later, as when nobody reads its output, is ended by SIGALRM.
 */
void stop_signals_catch(void);

bool stop_asked(void);

/* The same, after a sleep that being asked cuts short. */
bool stop_asked_within(int64_t ms);

#endif
