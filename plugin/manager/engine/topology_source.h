/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps the DB's topology current, from the host or by discovery. */
#ifndef PLUGIN_MANAGER_TOPOLOGY_SOURCE_H
#define PLUGIN_MANAGER_TOPOLOGY_SOURCE_H

#include "engine_state.h"

/* Between sweeps, without the lock: acts on the host's state, and takes in a new topology. */
void pm_topology_refresh(struct pm_engine *engine, bool sweep_due);

/*
 * In a sweep, without the lock: takes a master's changed topology, because the sweep may be waiting
 * for a switch that is gone.
 */
void pm_topology_refresh_in_sweep(struct pm_engine *engine);

/* The job PM_JOB_DISCOVER: runs the discovery program, and leaves its result for the engine. */
void pm_discover_run(struct pm_manager *manager);

#endif
