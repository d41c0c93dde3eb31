/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Readings that wait for a check that their LIDs have not moved. */
#ifndef PLUGIN_CORE_SWEEP_HELD_H
#define PLUGIN_CORE_SWEEP_HELD_H

#include "reading.h"

/* False if memory is short. */
bool pm_held_add(struct pm_round *round, const struct pm_reading *reading);

/* As pm_sweep_claims() and pm_sweep_checked(). */
struct pm_lid_claim *pm_held_claims(struct pm_round *round, uint32_t *count);
bool pm_held_settle(struct pm_round *round, const struct pm_lid_claim *claims, uint32_t count);

/* Their ports may be polled again. Counts that we have cleared meanwhile are lost, and marked. */
void pm_held_drop(struct pm_round *round);

/* The same, for a DB whose ports have moved since. */
void pm_held_abandon(struct pm_round *round);

#endif
