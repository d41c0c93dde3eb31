/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The control socket's group, and its line among the problems. */
#ifndef PLUGIN_MANAGER_SOCKET_H
#define PLUGIN_MANAGER_SOCKET_H

#include "store.h"

/* Lets this group read, in place of any other. "" is none. */
void pm_share_socket(struct pm_manager *manager, const char *group);

#endif
