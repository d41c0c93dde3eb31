/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which ports have their FEC counters read in a sweep. A poll has only PM_PORT_FEC_DUE to test. */
#ifndef PLUGIN_CORE_SWEEP_FEC_PLAN_H
#define PLUGIN_CORE_SWEEP_FEC_PLAN_H

#include "round.h"

/* True if the settings want them, and the port's link runs at a speed that has them. */
bool pm_fec_wanted(const struct pm_round *round, const struct pm_port *port);

/* At the start of a sweep, and again when the DB has changed under it. */
void pm_fec_plan(struct pm_round *round);

/* For a node whose capabilities have just been learnt. */
void pm_fec_plan_node(const struct pm_round *round, struct pm_node *node);

#endif
