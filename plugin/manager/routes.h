/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Streams the host's forwarding tables to a client. The manager keeps no copy. */
#ifndef PLUGIN_MANAGER_ROUTES_H
#define PLUGIN_MANAGER_ROUTES_H

#include "actions.h"

bool pm_run_routes(const struct pm_call *call);

#endif
