/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/os/held_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include "file_steps.h"

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool leads_to(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fd, &opened) && same_file(&named, &opened);
}

/*
 * Locks a descriptor that may be -1, and returns it. If another process has the lock, or has just
 * replaced the file, it closes it and returns -1 with EWOULDBLOCK.
 */
static int lock_or_close(const char *path, int fd)
{
	if (fd < 0)
		return -1;
	/* On a file system that has no locks, go on without. */
	if ((!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) && leads_to(path, fd))
		return fd;
	close(fd);
	errno = EWOULDBLOCK;
	return -1;
}

static int open_locked(const char *path)
{
	/* NFS locks only a file that is open for writing, which a read-only disk refuses. */
	int fd = pm_file_open_regular(path, O_RDWR);

	if (fd < 0)
		fd = pm_file_open_regular(path, O_RDONLY);
	return lock_or_close(path, fd);
}

/* A stream closes its descriptor, and the lock lasts while any copy is open. */
static int copy_of(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* Sets the group and mode. Failures are ignored, since some file systems have neither. */
static void share(int fd, gid_t group)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return;

	/* Skip a needless chown: a service's sandbox may kill the process for that call. */
	bool shared =
		group != PM_NO_GROUP &&
		(status.st_gid == group || (!fchmod(fd, 0600) && !fchown(fd, (uid_t)-1, group)));

	fchmod(fd, shared ? 0640 : 0600);
}

void pm_held_file_share(struct pm_held_file *file, gid_t group)
{
	if (group != file->group)
		share(file->fd, group);
	file->group = group;
}

bool pm_held_file_is_current(const struct pm_held_file *file)
{
	const struct stat *then = &file->status;
	struct stat now;

	if (stat(file->path, &now))
		return errno == ENOENT && file->fd < 0;
	/* A copy over the file keeps its inode. */
	return file->fd >= 0 && same_file(&now, then) && now.st_size == then->st_size &&
	       now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

void pm_held_file_release(struct pm_held_file *file)
{
	pm_file_close(file->fd);
	file->fd = -1;
}

FILE *pm_held_file_take(struct pm_held_file *file)
{
	pm_held_file_release(file);
	file->fd = open_locked(file->path);
	share(file->fd, file->group);
	if (file->fd < 0 || fstat(file->fd, &file->status))
		return NULL;
	return pm_file_stream(copy_of(file->fd), "r");
}

bool pm_held_file_set_aside(const struct pm_held_file *file, char *name, size_t size)
{
	char target[PATH_MAX];
	struct stat status;

	if (!pm_path_follow(target, file->path))
		return false;
	for (uint32_t number = 1;; number++) {
		if ((size_t)snprintf(name, size, "%s.bad%" PRIu32, target, number) >= size) {
			errno = ENAMETOOLONG;
			return false;
		}
		if (lstat(name, &status))
			return !rename(target, name);
	}
}

/* The name is fixed, so that killed runs leave no pile of files. Its lock admits one writer. */
static int create_temporary(const char *path, const char *target)
{
	struct stat status;

	if (!lstat(path, &status)) {
		int left_over = open_locked(path);

		if (left_over < 0 && errno == EWOULDBLOCK)
			return -1;
		unlink(path);
		pm_file_close(left_over);
	}
	return lock_or_close(path, pm_file_create_like(path, target, 0600));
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

bool pm_held_file_replace(struct pm_held_file *file, pm_write_fn *write, const void *context)
{
	char target[PATH_MAX], temporary[PATH_MAX + 8];
	struct stat status;

	if (!pm_path_follow(target, file->path))
		return false;
	snprintf(temporary, sizeof(temporary), "%s.tmp", target);

	int fd = create_temporary(temporary, target);

	if (fd < 0)
		return false;
	share(fd, file->group);

	bool written =
		pm_file_fill(copy_of(fd), write, context) && !fsync(fd) && !fstat(fd, &status);
	int cause = written ? EWOULDBLOCK : errno;
	/* Writing takes time, in which a file may be restored or a disk mounted. */
	bool ours = leads_to(temporary, fd);

	if (written && ours && pm_held_file_is_current(file)) {
		if (!rename(temporary, target)) {
			pm_held_file_release(file);
			file->fd = fd;
			file->status = status;
			sync_directory_of(target);
			return true;
		}
		cause = errno;
	}
	if (ours)
		unlink(temporary);
	close(fd);
	errno = cause;
	return false;
}
