/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket's group, and its lines among the problems. */
#ifndef PLUGIN_MANAGER_SOCKET_H
#define PLUGIN_MANAGER_SOCKET_H

#include "store/store.h"

/* Serves the socket, unless it is off, and lets this group read. "" is none. */
void pm_socket_serve(struct pm_manager *manager, const char *group);

/* As pm_control_handler's "report". */
void pm_socket_report(void *manager, const char *trouble);

#endif
