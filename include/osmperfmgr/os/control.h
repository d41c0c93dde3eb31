/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket. Each client has a thread, so that none can delay another. See protocol.h. */
#ifndef OSMPERFMGR_OS_CONTROL_H
#define OSMPERFMGR_OS_CONTROL_H

#include <sys/types.h>

#include "osmperfmgr/manager/commands.h"

struct pm_control;

/* An empty path is the default. Replaces a stale socket file, and refuses a live one. */
struct pm_control *pm_control_open(struct pm_manager *manager, uint64_t port_guid, const char *path,
				   struct pm_error *error);

/* Lets this group read, in place of any other. "" is none. */
bool pm_control_share(const struct pm_control *control, const char *group, struct pm_error *error);

/* Hangs up on every client. False, with nothing freed, if one is still busy at the deadline. */
bool pm_control_close(struct pm_control *control, int64_t deadline_us);

/* socket_file.c: a listening socket for the owner alone, and how a group is let in too. */
int pm_socket_listen(const char *path, struct pm_error *error);
bool pm_group_find(const char *name, gid_t *gid, struct pm_error *error);
bool pm_socket_share(const char *path, const char *group, struct pm_error *error);

/* request.c: reads a line, which is cut at its end. False, with the client told, if it is bad. */
bool pm_request_read(int fd, char *line, size_t size);
void pm_request_answer(int fd, struct pm_manager *manager, enum pm_caller caller, char *line);
void pm_request_refuse(int fd, const char *reason);

#endif
