/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads and writes our state file, and reads another manager's. */
#ifndef PLUGIN_MANAGER_STATE_FILE_H
#define PLUGIN_MANAGER_STATE_FILE_H

#include "store.h"

/* With the lock held: the DB has changed in a way that must outlive us. */
void pm_state_save_soon(struct pm_manager *manager);

/* With the lock held: asks for another try at each file that is still unread. False if none is. */
bool pm_state_look_again(struct pm_manager *manager);

/* The jobs PM_JOB_STATE and PM_JOB_INHERIT. */
void pm_state_run(struct pm_manager *manager);
void pm_inherit_run(struct pm_manager *manager);

#endif
