/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks the fabric who has each LID, through the discovery program. */
#ifndef PLUGIN_MANAGER_LID_CHECK_H
#define PLUGIN_MANAGER_LID_CHECK_H

#include "osmperfmgr/ib/lid_check.h"
#include "osmperfmgr/manager/manager.h"

/*
 * Blocks, so it is for a worker thread, without the lock. A LID that does not answer is no failure.
 * On failure the verdicts that came still hold, and the rest are PM_LID_UNKNOWN.
 */
bool pm_check_lids(struct pm_manager *manager, struct pm_lid_claim *claims, uint32_t count,
		   struct pm_error *error);

#endif
