/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One run of a command of the console or the socket. */
#ifndef PLUGIN_MANAGER_CALL_H
#define PLUGIN_MANAGER_CALL_H

#include "store/store.h"

struct pm_call {
	struct pm_manager *manager;
	char *argument; /* the rest of the line, trimmed */
	FILE *out;
	struct pm_error *error;
};

#endif
