/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "file_steps.h"

#define BUFFER_SIZE (1 << 16)
#define MOST_LINKS 40

void pm_file_close(int fd)
{
	int cause = errno;

	if (fd >= 0)
		close(fd);
	errno = cause;
}

FILE *pm_file_stream(int fd, const char *mode)
{
	FILE *file = fd >= 0 ? fdopen(fd, mode) : NULL;

	if (!file)
		pm_file_close(fd);
	return file;
}

static bool regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

int pm_file_open_regular(const char *path, int access)
{
	int fd = open(path, access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && regular(&status)))
		return fd;
	pm_file_close(fd);
	return -1;
}

FILE *pm_file_open(const char *path)
{
	return pm_file_stream(pm_file_open_regular(path, O_RDONLY), "r");
}

const char *pm_file_cause(int cause)
{
	return cause == EINVAL ? "it is not a regular file" : strerror(cause);
}

bool pm_path_follow(char target[PATH_MAX], const char *path)
{
	char link[PATH_MAX];
	struct stat status;
	size_t folder = 0;

	/* Only follow what the kernel would: it refuses a stranger's link in /tmp. */
	if (stat(path, &status) && errno != ENOENT)
		return false;
	for (uint32_t links = 0; links <= MOST_LINKS; links++) {
		if (folder + strlen(path) >= PATH_MAX) {
			errno = ENAMETOOLONG;
			return false;
		}
		memcpy(target + folder, path, strlen(path) + 1);

		ssize_t length = readlink(target, link, sizeof(link) - 1);
		const char *slash = strrchr(target, '/');

		if (length < 0)
			return true;
		link[length] = '\0';
		path = link;
		folder = slash && *link != '/' ? (size_t)(slash - target + 1) : 0;
	}
	errno = ELOOP;
	return false;
}

char *pm_path_from(const char *file, const char *relative)
{
	char real[PATH_MAX], *path;

	if (!realpath(file, real))
		return NULL;

	char *slash = strrchr(real, '/');

	for (; !strncmp(relative, "../", 3); relative += 3)
		if (slash != real)
			slash = memrchr(real, '/', (size_t)(slash - real));
	return asprintf(&path, "%.*s/%s", (int)(slash - real), real, relative) < 0 ? NULL : path;
}

int pm_file_create_like(const char *path, const char *model, mode_t allowed)
{
	struct stat old, made;
	bool exists = !stat(model, &old);

	if (exists && !regular(&old))
		return -1;

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, allowed & 0666);

	if (fd < 0 || !exists)
		return fd;

	/* Skip a needless chown: a service's sandbox may kill the process for that call. */
	bool same_owner =
		!fstat(fd, &made) && made.st_uid == old.st_uid && made.st_gid == old.st_gid;

	/* Only root may give a file away, and some file systems have no modes. */
	if (same_owner || fchown(fd, old.st_uid, old.st_gid) || true)
		fchmod(fd, old.st_mode & allowed);
	return fd;
}

bool pm_file_fill(int fd, pm_write_fn *write, const void *context)
{
	FILE *out = pm_file_stream(fd, "w");

	if (!out)
		return false;

	char *buffer = malloc(BUFFER_SIZE);

	setvbuf(out, buffer, _IOFBF, BUFFER_SIZE);

	int cause = write(out, context) && !fflush(out) ? 0 : errno ? errno : EIO;

	if (fclose(out) && !cause)
		cause = errno;
	free(buffer);
	errno = cause;
	return !cause;
}

bool pm_file_replace(const char *path, pm_write_fn *write, const void *context,
		     struct pm_error *error)
{
	char target[PATH_MAX], temporary[PATH_MAX + 32] = "";

	if (pm_path_follow(target, path)) {
		snprintf(temporary, sizeof(temporary), "%s.tmp%d", target,
			 (int)syscall(SYS_gettid));
		unlink(temporary);
		if (pm_file_fill(pm_file_create_like(temporary, target, 0777), write, context) &&
		    !rename(temporary, target))
			return true;
	}
	pm_fail(error, "cannot write %s: %s", path, pm_file_cause(errno));
	unlink(temporary);
	return false;
}
