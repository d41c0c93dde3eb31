/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The control socket; see protocol.h. Each client has a thread. Owners (root and our own user) may
 * run any command, and are never kept waiting by readers (everyone else).
 */
#ifndef OSMPERFMGR_OS_CONTROL_H
#define OSMPERFMGR_OS_CONTROL_H

#include <stdio.h>
#include <sys/types.h>

#include "osmperfmgr/os/files.h"
#include "osmperfmgr/util/base.h"

struct pm_control;

struct pm_control_handler {
	/* Runs a request on the client's thread. One that fails must have written nothing. */
	bool (*run)(void *context, bool from_owner, char *line, FILE *out, struct pm_error *error);
	/* After each check, on the listening thread: what is wrong with the socket, or NULL. */
	void (*report)(void *context, const char *trouble);
	void *context;
};

/* An empty path is the default for this port. NULL if memory or threads are short. */
struct pm_control *pm_control_create(const struct pm_control_handler *handler, uint64_t port_guid,
				     const char *path);

/*
 * Starts listening if need be, and gives read access to this group alone. It replaces a stale
 * socket, and not a live one. If the socket file is removed, it is made again.
 */
void pm_control_serve(struct pm_control *control, gid_t group);

/*
 * Asks for a check of the path, for changes that inotify misses: a new folder, or a killed process.
 */
void pm_control_check(struct pm_control *control);

/* Hangs up on every client. False if a thread is still busy at the deadline. */
bool pm_control_close(struct pm_control *control, int64_t deadline_us);

/* Only after pm_control_close() has succeeded. */
void pm_control_destroy(struct pm_control *control);

/* By name or by number. */
bool pm_group_find(const char *name, gid_t *gid, struct pm_error *error);

#endif
