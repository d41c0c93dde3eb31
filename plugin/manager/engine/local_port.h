/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether our own port can reach the fabric. If not, a sweep would blame every node. */
#ifndef PLUGIN_MANAGER_LOCAL_PORT_H
#define PLUGIN_MANAGER_LOCAL_PORT_H

#include "engine_state.h"

/* Without the lock: reads the port, gives the sweep its P_Keys, and sets or ends the problem. */
bool pm_local_port_check(struct pm_engine *engine);

#endif
