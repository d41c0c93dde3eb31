/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When the engine sweeps, saves and dumps. All of these need the lock held. */
#ifndef PLUGIN_MANAGER_SCHEDULE_H
#define PLUGIN_MANAGER_SCHEDULE_H

#include "engine_state.h"

bool pm_engine_sweep_due(struct pm_engine *engine);

/* Begins a sweep that is due, or moves one on that waits for a save. */
void pm_engine_start_work(struct pm_engine *engine);

/* Notes the end of a sweep, and asks for saves and dumps. */
void pm_engine_end_work(struct pm_engine *engine);

#endif
