/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Opens files without hanging, and replaces them atomically. */
#ifndef OSMPERFMGR_OS_FILES_H
#define OSMPERFMGR_OS_FILES_H

#include <stdio.h>
#include <sys/types.h>

#include "osmperfmgr/util/base.h"

/* NULL with errno set. A FIFO or a device is refused with EINVAL, since reading it could hang. */
FILE *pm_file_open(const char *path);

/* strerror(), with pm_file_open()'s meaning of EINVAL. */
const char *pm_file_cause(int cause);

/* Resolves "relative" against the real folder of "file". The caller frees it. NULL on failure. */
char *pm_path_from(const char *file, const char *relative);

#define PM_NO_GROUP ((gid_t)-1)

typedef bool pm_write_fn(FILE *out, const void *context);

/*
 * Writes a temporary file and renames it. Links are followed, also to a file that is not there
 * yet, and the old file's mode and owner are kept.
 */
bool pm_file_replace(const char *path, pm_write_fn *write, const void *context,
		     struct pm_error *error);

#endif
