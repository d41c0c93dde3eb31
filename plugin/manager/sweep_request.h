/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks the sweep thread for a sweep, on behalf of a command. */
#ifndef PLUGIN_MANAGER_SWEEP_REQUEST_H
#define PLUGIN_MANAGER_SWEEP_REQUEST_H

#include "store/store.h"

/* Waits so long for the end of a sweep that began after this call; for 0, not at all. */
bool pm_sweep_request(struct pm_manager *manager, uint32_t wait_ms, struct pm_error *error);

#endif
