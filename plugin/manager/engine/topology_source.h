/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps the DB's topology current, from the host or by discovery. */
#ifndef PLUGIN_MANAGER_TOPOLOGY_SOURCE_H
#define PLUGIN_MANAGER_TOPOLOGY_SOURCE_H

#include "engine_state.h"

/* Between sweeps, without the lock: acts on the host's state, and takes in a new topology. */
void pm_engine_track(struct pm_engine *engine, bool sweep_due);

/* In a sweep, without the lock. A master's sweep may be waiting for a switch that is gone. */
void pm_engine_track_in_sweep(struct pm_engine *engine);

/* With the lock held, at each turn: a discovery may end in the middle of a sweep. */
void pm_engine_time_discovery(struct pm_engine *engine);

/* With the lock held: prompts a discovery if the event suggests that the topology is old. */
void pm_engine_look_for_change(struct pm_engine *engine, const struct pm_event *event);

#endif
