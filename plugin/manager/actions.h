/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands by which an operator clears, forgets and silences. Each saves what it changed. */
#ifndef PLUGIN_MANAGER_ACTIONS_H
#define PLUGIN_MANAGER_ACTIONS_H

#include "store/store.h"

/* One run of a command, from the console or the socket. */
struct pm_call {
	struct pm_manager *manager;
	char *argument; /* the rest of the line, trimmed */
	FILE *out;
	struct pm_error *error;
};

bool pm_run_clear(const struct pm_call *call);
bool pm_run_forget(const struct pm_call *call);
bool pm_run_silence(const struct pm_call *call);
bool pm_run_unsilence(const struct pm_call *call);

/* The built-in PerfMgr's, with its output. */
bool pm_run_clear_counters(const struct pm_call *call);
bool pm_run_clear_inactive(const struct pm_call *call);
bool pm_run_clear_redir(const struct pm_call *call);

#endif
