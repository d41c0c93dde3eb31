/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_SIZE (1 << 16)

static FILE *stream_or_close(int fd, bool wanted, const char *mode)
{
	FILE *file = wanted ? fdopen(fd, mode) : NULL;
	int cause = errno;

	if (!file && fd >= 0)
		close(fd);
	errno = cause;
	return file;
}

static bool regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

FILE *pm_file_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	return stream_or_close(fd, fd >= 0 && !fstat(fd, &status) && regular(&status), "r");
}

const char *pm_file_cause(int cause)
{
	return cause == EINVAL ? "it is not a regular file" : strerror(cause);
}

static FILE *create_like(const char *aside, const char *path)
{
	struct stat old;
	bool exists = !stat(path, &old);

	if (exists && !regular(&old))
		return NULL;
	unlink(aside);

	int fd = open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	/* Only root may give a file away, and some file systems have no modes. */
	if (fd >= 0 && exists && (fchown(fd, old.st_uid, old.st_gid) || true))
		fchmod(fd, old.st_mode & 0777);
	return stream_or_close(fd, fd >= 0, "w");
}

/* The rename is safe from a power cut only once its directory is synced. */
static void sync_directory_of(char *path)
{
	int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

bool pm_file_replace(const char *path, bool durable, bool (*write)(FILE *out, const void *context),
		     const void *context, struct pm_error *error)
{
	char resolved[PATH_MAX], aside[PATH_MAX + 32];
	const char *target = realpath(path, resolved) ? resolved : path;

	/* With one writer the name is fixed, so that a kill leaves nothing to pile up. */
	if (durable)
		snprintf(aside, sizeof(aside), "%s.tmp", target);
	else
		snprintf(aside, sizeof(aside), "%s.tmp%d", target, gettid());

	FILE *out = create_like(aside, target);

	if (!out)
		return pm_fail(error, "cannot write %s: %s", path, pm_file_cause(errno));

	char *buffer = malloc(BUFFER_SIZE);

	setvbuf(out, buffer, _IOFBF, BUFFER_SIZE);

	bool written = write(out, context) && !fflush(out) && !(durable && fsync(fileno(out)));
	int cause = written ? 0 : errno ? errno : EIO;

	if (fclose(out) && !cause)
		cause = errno;
	free(buffer);
	if (!cause && rename(aside, target))
		cause = errno;
	if (cause) {
		unlink(aside);
		return pm_fail(error, "cannot write %s: %s", path, strerror(cause));
	}
	if (durable)
		sync_directory_of(aside);
	return true;
}
