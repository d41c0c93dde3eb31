/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A preload that spoils any folder named "disk", for as long as one of these files is beside it:
 *
 *   disk.read-only  no file can be created in it
 *   disk.full       nothing can be written to a new stream
 *   disk.slow       fsync() waits, and says so by creating "disk.stuck"
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "preload.h"

static bool find_marker(char marker[PATH_MAX], const char *path, const char *suffix)
{
	const char *folder = strstr(path, "/disk/");

	return folder &&
	       snprintf(marker, PATH_MAX, "%.*s/disk.%s", (int)(folder - path), path, suffix) > 0;
}

static bool suffers(const char *path, const char *fault)
{
	char marker[PATH_MAX];

	return find_marker(marker, path, fault) && !access(marker, F_OK);
}

static const char *path_of(char path[PATH_MAX], int fd)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	memset(path, 0, PATH_MAX);
	return readlink(link, path, PATH_MAX - 1) < 0 ? "" : path;
}

static ssize_t refuse_write(void *file, const char *bytes, size_t size)
{
	(void)file;
	(void)bytes;
	(void)size;
	errno = ENOSPC;
	return 0;
}

static int close_file(void *file)
{
	return fclose(file);
}

EXPORTED int open(const char *file, int oflag, ...)
{
	va_list arguments;
	mode_t mode;

	if (!(oflag & O_CREAT))
		return REAL(open)(file, oflag);
	if (suffers(file, "read-only")) {
		errno = EROFS;
		return -1;
	}
	va_start(arguments, oflag);
	mode = va_arg(arguments, mode_t);
	va_end(arguments);
	return REAL(open)(file, oflag, mode);
}

EXPORTED FILE *fdopen(int fd, const char *modes)
{
	FILE *file = REAL(fdopen)(fd, modes);
	char path[PATH_MAX];

	if (!file || *modes != 'w' || !suffers(path_of(path, fd), "full"))
		return file;
	return fopencookie(file, modes,
			   (cookie_io_functions_t){ .write = refuse_write, .close = close_file });
}

EXPORTED int fsync(int fd)
{
	char path[PATH_MAX], marker[PATH_MAX];

	if (suffers(path_of(path, fd), "slow") && find_marker(marker, path, "stuck"))
		close(creat(marker, 0644));
	while (suffers(path, "slow"))
		usleep(10000);
	return REAL(fsync)(fd);
}
