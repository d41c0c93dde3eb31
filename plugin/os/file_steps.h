/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Helpers of files.c that its neighbours share. They set errno on failure, and take a descriptor of
 * -1 as an earlier step's failure, so calls can be nested.
 */
#ifndef PLUGIN_OS_FILE_STEPS_H
#define PLUGIN_OS_FILE_STEPS_H

#include <limits.h>

#include "osmperfmgr/os/files.h"

/* Leaves errno alone. */
void pm_file_close(int fd);

/* As pm_file_open(), with O_RDONLY or O_RDWR. */
int pm_file_open_regular(const char *path, int access);

/* Where a chain of links ends, whether or not a file is there. */
bool pm_path_follow(char target[PATH_MAX], const char *path);

/* A new file, with the mode and owner of "model" if that exists, but no more than "allowed". */
int pm_file_create_like(const char *path, const char *model, mode_t allowed);

/* These two take the descriptor over, also when they fail. */
FILE *pm_file_stream(int fd, const char *mode);
bool pm_file_fill(int fd, pm_write_fn *write, const void *context);

#endif
