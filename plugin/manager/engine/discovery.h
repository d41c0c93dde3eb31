/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The job that discovers the fabric off the master. */
#ifndef PLUGIN_MANAGER_ENGINE_DISCOVERY_H
#define PLUGIN_MANAGER_ENGINE_DISCOVERY_H

#include "osmperfmgr/manager/manager.h"

/* The job PM_JOB_DISCOVER. */
void pm_discover_run(struct pm_manager *manager);

#endif
