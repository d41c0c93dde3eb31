/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Starts and stops the sweep thread, and asks it for sweeps. These take the lock themselves. */
#ifndef PLUGIN_MANAGER_SWEEP_CONTROL_H
#define PLUGIN_MANAGER_SWEEP_CONTROL_H

#include "store/store.h"

bool pm_enable(struct pm_manager *manager, struct pm_error *error);

/* Waits a moment for the jobs to end, and logs it if they do not. */
void pm_disable(struct pm_manager *manager);

/* What a job that does not end may have left unsaved, for a log line. */
const char *pm_unsaved_name(const struct pm_manager *manager);

/* Asks for a new sweep, and waits up to wait_ms for its end. With 0, it only asks. */
bool pm_sweep_request(struct pm_manager *manager, uint32_t wait_ms, struct pm_error *error);

#endif
