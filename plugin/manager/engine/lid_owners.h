/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tells a sweep who has its LIDs now, from the host's tables or from the fabric. */
#ifndef PLUGIN_MANAGER_LID_OWNERS_H
#define PLUGIN_MANAGER_LID_OWNERS_H

#include "engine_state.h"

/* Whether a LID may have moved since the DB's topology was taken. Without the lock. */
bool pm_lids_in_doubt(const struct pm_engine *engine);

/* In PM_PHASE_CHECKING, without the lock: asks, or hands the answer to the sweep. */
void pm_lid_owners_check(struct pm_engine *engine);

/* The job PM_JOB_CHECK_LIDS. */
void pm_lid_owners_run(struct pm_manager *manager);

#endif
