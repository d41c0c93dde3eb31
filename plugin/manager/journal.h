/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's journal of events. */
#ifndef PLUGIN_MANAGER_JOURNAL_H
#define PLUGIN_MANAGER_JOURNAL_H

#include "store.h"

/* The command "events [N]". It changes nothing, so any caller may run it. */
bool pm_events_command(struct pm_manager *manager, char *argument, FILE *out,
		       struct pm_error *error);

#endif
