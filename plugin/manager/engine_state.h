/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sweep thread's own state. It exists only while enabled, and alone owns the umad port. */
#ifndef PLUGIN_MANAGER_ENGINE_STATE_H
#define PLUGIN_MANAGER_ENGINE_STATE_H

#include "event_queue.h"
#include "osmperfmgr/os/transport.h"
#include "store.h"

/* MADs handled per hold of the lock. */
#define PM_BATCH 64

struct pm_engine {
	struct pm_manager *manager;
	struct pm_event_queue events;
	struct pm_time now;
	int64_t wake_us; /* the earliest wake-up that this turn has scheduled */

	/* Both NULL while unbound. */
	struct pm_transport *transport;
	struct pm_sweep *sweep;
	char device[PM_WORD_SIZE]; /* the setting that it was bound by */
	struct pm_device port;
	bool may_sweep;	   /* the local port was read in this turn, and is usable */
	int64_t failed_us; /* when it last could not be bound or used; 0 if it could */

	struct pm_host_state host;     /* as of this turn */
	struct pm_host_state followed; /* as pm_engine_track() last acted on it */
	bool has_topology;
	int64_t topology_us, discovery_us, inherit_us; /* when each was last begun */

	int64_t period_began_us, saved_us, dumped_us, looked_us; /* 0 until the first */
	uint64_t sweep_ticket, ended_ticket;			 /* of sweeps_asked */
	uint64_t save_ticket; /* 0 unless the sweep waits for a save */
	bool sweeping, scheduled;
	bool looking;	/* the sweep that is due waits for a look at an unread file */
	bool slow_disk; /* to be reported */

	uint32_t arrival_count, request_count;
	struct pm_arrival arrivals[PM_BATCH];
	struct pm_request requests[PM_BATCH];
};

static inline void pm_engine_wake_by(struct pm_engine *engine, int64_t when_us)
{
	engine->wake_us = PM_MIN(engine->wake_us, when_us);
}

/* True if that long has passed since then, or then is 0. If not, schedules a wake-up. */
static inline bool pm_engine_elapsed(struct pm_engine *engine, int64_t then_us, uint64_t ms)
{
	int64_t when_us = then_us + (int64_t)ms * 1000;

	if (!then_us || engine->now.mono_us >= when_us)
		return true;
	pm_engine_wake_by(engine, when_us);
	return false;
}

#endif
