/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Decides which node of the fabric each end of a plan means. */
#ifndef CLI_PLAN_LOCATE_H
#define CLI_PLAN_LOCATE_H

#include "plan.h"

/*
 * Sets each end's node and port, and drops the links to aggregation nodes. Fails, after complaints,
 * if it is in doubt which node or port a line means.
 */
bool plan_locate(struct plan *plan, const struct pm_db *db, struct pm_error *error);

/* The fabric's port at a located end, if it has a cable that is up. Else NULL. */
const struct pm_port *plan_cabled_port(const struct pm_db *db, const struct plan_end *end);

#endif
