/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A file that one process keeps up to date. It stays open and locked, which keeps other processes
 * off it, and it is replaced only if it is still the one that this process last read or wrote.
 * One thread uses it at a time.
 */
#ifndef OSMPERFMGR_OS_HELD_FILE_H
#define OSMPERFMGR_OS_HELD_FILE_H

#include <sys/stat.h>

#include "osmperfmgr/os/files.h"

struct pm_held_file {
	const char *path;
	int fd;		    /* -1 if none is held */
	gid_t group;	    /* that may read it, or PM_NO_GROUP. Nobody else may. */
	struct stat status; /* when it was read or written */
};

/* Changes the group, also of the file that is held now. */
void pm_held_file_share(struct pm_held_file *file, gid_t group);

/* Whether the path leads to the held file, unchanged, or to nothing while none is held. */
bool pm_held_file_is_current(const struct pm_held_file *file);

/*
 * Holds whatever is at the path now, and opens it for reading. A caller that cannot use it must
 * release it. NULL with errno set: EWOULDBLOCK if another process holds it, else as pm_file_open().
 */
FILE *pm_held_file_take(struct pm_held_file *file);

void pm_held_file_release(struct pm_held_file *file);

/* Renames the file to end in ".bad1", or the next free number, and gives that name. */
bool pm_held_file_set_aside(const struct pm_held_file *file, char *name, size_t size);

/*
 * As pm_file_replace(), but synced, and the new file is held. False with errno set: EWOULDBLOCK if
 * another process is writing it, or if the file is no longer current.
 */
bool pm_held_file_replace(struct pm_held_file *file, pm_write_fn *write, const void *context);

#endif
