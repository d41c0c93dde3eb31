/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Steps the wall clock by the seconds in the file "clock-step", in opensm's working folder. ASan's
 * allocator asks for the time, so this makes bare system calls: dlsym() would allocate.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "preload.h"

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = (int)syscall(SYS_clock_gettime, clock, time);
	long fd = clock == CLOCK_REALTIME ? syscall(SYS_openat, AT_FDCWD, "clock-step", O_RDONLY) :
					    -1;
	char text[32] = "";

	if (fd < 0)
		return result;
	if (syscall(SYS_read, fd, text, sizeof(text) - 1) > 0)
		time->tv_sec += strtol(text, NULL, 10);
	syscall(SYS_close, fd);
	return result;
}
