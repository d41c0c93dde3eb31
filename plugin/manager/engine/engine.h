/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sweep thread: binds, carries MADs between the port and the sweep, and unbinds. */
#ifndef PLUGIN_MANAGER_ENGINE_H
#define PLUGIN_MANAGER_ENGINE_H

#include "../store/store.h"

/* The job PM_JOB_ENGINE. It runs for as long as the manager is enabled. */
void pm_engine_run(struct pm_manager *manager);

#endif
