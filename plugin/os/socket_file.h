/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket's entry in the file system. */
#ifndef PLUGIN_OS_SOCKET_FILE_H
#define PLUGIN_OS_SOCKET_FILE_H

#include "osmperfmgr/os/control.h"

/* A listening socket that only its owner can reach, or -1. */
int pm_socket_listen(const char *path, struct pm_error *error);
bool pm_socket_share(const char *path, const char *group, struct pm_error *error);

#endif
