/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One request on the control socket, and its answer. */
#ifndef PLUGIN_OS_REQUEST_H
#define PLUGIN_OS_REQUEST_H

#include "osmperfmgr/os/control.h"

/* Reads a line and drops its newline. False if it is bad, which the client has then been told. */
bool pm_request_read(int fd, char *line, size_t size);
void pm_request_answer(int fd, const struct pm_control_handler *handler, bool from_owner,
		       char *line);
void pm_request_refuse(int fd, const char *reason);

#endif
