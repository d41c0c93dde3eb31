/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket's entry in the file system. One thread uses it. */
#ifndef PLUGIN_OS_SOCKET_FILE_H
#define PLUGIN_OS_SOCKET_FILE_H

#include <sys/stat.h>

#include "osmperfmgr/os/control.h"

struct pm_socket_file {
	char *path;
	bool in_run_directory;
	int listener; /* -1 if there is none */
	struct stat bound;
	int changes; /* an inotify descriptor, or -1: readable when the file may have gone */
	int watch;
};

/* An empty path is the default for this port. False if memory is short. Touches no file. */
bool pm_socket_file_init(struct pm_socket_file *file, uint64_t port_guid, const char *path);

/* Whether the path leads to our listener. "changes" then tells when that may have changed. */
bool pm_socket_file_check(struct pm_socket_file *file);

/* Listens anew, for the owner alone. Replaces a stale socket, and nothing else. */
bool pm_socket_file_listen(struct pm_socket_file *file, struct pm_error *error);

bool pm_socket_file_share(const struct pm_socket_file *file, gid_t group, struct pm_error *error);

/* Stops listening, and removes the file if it is still ours. */
void pm_socket_file_close(struct pm_socket_file *file);

#endif
