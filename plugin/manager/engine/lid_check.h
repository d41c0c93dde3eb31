/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tells a sweep which port has each LID now, from the host's tables or from the fabric. */
#ifndef PLUGIN_MANAGER_LID_CHECK_H
#define PLUGIN_MANAGER_LID_CHECK_H

#include "engine_state.h"
#include "osmperfmgr/ib/lid_check.h"

/*
 * Asks the fabric through the discovery program. It blocks, so call it on a worker thread, without
 * the lock. A LID that does not answer is no failure. On failure the verdicts that came still hold,
 * and the rest are PM_LID_UNKNOWN.
 */
bool pm_check_lids(struct pm_manager *manager, struct pm_lid_claim *claims, uint32_t count,
		   struct pm_error *error);

/* Whether a LID may have moved since the DB's topology was taken. Without the lock. */
bool pm_lids_in_doubt(const struct pm_engine *engine);

/* In PM_PHASE_CHECKING, without the lock: asks, or hands the answer to the sweep. */
void pm_lid_check_advance(struct pm_engine *engine);

/* The job PM_JOB_CHECK_LIDS. */
void pm_lid_check_run(struct pm_manager *manager);

#endif
