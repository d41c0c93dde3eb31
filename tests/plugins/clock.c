/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Steps the wall clock by the seconds in the file "clock-step", in opensm's working folder. */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "preload.h"

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = REAL(clock_gettime)(clock, time);
	int fd = clock == CLOCK_REALTIME ? open("clock-step", O_RDONLY | O_CLOEXEC) : -1;
	char text[32] = "";

	if (fd < 0)
		return result;
	if (read(fd, text, sizeof(text) - 1) > 0)
		time->tv_sec += strtol(text, NULL, 10);
	close(fd);
	return result;
}
