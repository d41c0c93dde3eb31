/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads and writes our state file, and reads another manager's. */
#ifndef PLUGIN_MANAGER_STATE_FILE_H
#define PLUGIN_MANAGER_STATE_FILE_H

#include "store.h"

/* The jobs PM_JOB_STATE and PM_JOB_INHERIT. */
void pm_state_run(struct pm_manager *manager);
void pm_inherit_run(struct pm_manager *manager);

#endif
