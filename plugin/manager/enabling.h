/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Starts and stops the engine. These take the lock themselves. */
#ifndef PLUGIN_MANAGER_ENABLING_H
#define PLUGIN_MANAGER_ENABLING_H

#include "store/store.h"

bool pm_enable(struct pm_manager *manager, struct pm_error *error);

/* Waits a moment for the jobs to end, and logs it if they do not. */
void pm_disable(struct pm_manager *manager);

/* What a job that does not end may have left unsaved, for a log line. */
const char *pm_unsaved_name(const struct pm_manager *manager);

#endif
