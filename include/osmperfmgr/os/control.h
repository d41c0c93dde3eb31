/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket. Each client has a thread, so that none can delay another. See protocol.h. */
#ifndef OSMPERFMGR_OS_CONTROL_H
#define OSMPERFMGR_OS_CONTROL_H

#include <stdio.h>
#include <sys/types.h>

#include "osmperfmgr/util/base.h"

struct pm_control;

struct pm_control_handler {
	/* Runs a request on the client's thread. One that fails must have written nothing. */
	bool (*run)(void *context, bool from_owner, char *line, FILE *out, struct pm_error *error);
	void *context;
};

/* An empty path is the default. Replaces a stale socket file, and refuses a live one. */
struct pm_control *pm_control_open(const struct pm_control_handler *handler, uint64_t port_guid,
				   const char *path, struct pm_error *error);

/* Lets this group read, in place of any other. "" is none. */
bool pm_control_share(const struct pm_control *control, const char *group, struct pm_error *error);

/* Hangs up on every client. False, with nothing freed, if one is still busy at the deadline. */
bool pm_control_close(struct pm_control *control, int64_t deadline_us);

/* By name or by number. */
bool pm_group_find(const char *name, gid_t *gid, struct pm_error *error);

#endif
