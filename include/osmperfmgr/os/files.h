/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Files that are whole or unchanged. */
#ifndef OSMPERFMGR_OS_FILES_H
#define OSMPERFMGR_OS_FILES_H

#include <stdio.h>

#include "osmperfmgr/util/base.h"

/* NULL with errno set. A FIFO or a device is refused with EINVAL, since reading it could hang. */
FILE *pm_file_open(const char *path);

/* strerror(), with pm_file_open()'s meaning of EINVAL. */
const char *pm_file_cause(int cause);

/*
 * Writes aside and renames. A link is followed, and the old file's mode and owner are kept. A
 * durable file is synced, and must have only one writer.
 */
bool pm_file_replace(const char *path, bool durable, bool (*write)(FILE *out, const void *context),
		     const void *context, struct pm_error *error);

#endif
