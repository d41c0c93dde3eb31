/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sweep thread's own state. It exists only while enabled, and alone owns the umad port. */
#ifndef PLUGIN_MANAGER_ENGINE_STATE_H
#define PLUGIN_MANAGER_ENGINE_STATE_H

#include "../store/event_queue.h"
#include "../store/store.h"
#include "osmperfmgr/os/transport.h"
#include "osmperfmgr/sweep/schedule.h"

/* MADs handled per hold of the lock. */
#define PM_BATCH 32

struct pm_engine {
	struct pm_manager *manager;
	struct pm_observer observer; /* given to the sweep; forwards to "events" */
	struct pm_event_queue events;
	struct pm_time now;
	struct pm_schedule schedule;

	/* Both NULL while unbound. */
	struct pm_transport *transport;
	struct pm_sweep *sweep;
	char device[PM_WORD_SIZE]; /* the setting that it was bound by */
	struct pm_device port;
	bool may_sweep;	   /* the local port was read in this turn, and is usable */
	int64_t looked_us; /* when between_sweeps() last ran */
	int64_t failed_us; /* when it last could not be bound or used; 0 if it could */

	struct pm_host_state host; /* as of this turn */
	bool from_host;		   /* the topology last came from the host, not a discovery */
	bool has_topology;
	int64_t topology_us;	  /* when the host's was last copied */
	int64_t next_copy_us;	  /* when to retry a copy that failed */
	uint32_t copies_in_sweep; /* if any, LIDs stay in doubt until the sweep ends */
	struct pm_discovery_pace discovery;
	uint64_t m_key;			 /* as of the last turn between sweeps */
	uint64_t asked_before_discovery; /* sweeps_asked when the last discovery began */
	bool lid_check_begun;		 /* manager->claims belong to the present sweep */

	uint32_t arrival_count, request_count;
	struct pm_arrival arrivals[PM_BATCH];
	struct pm_request requests[PM_BATCH];
};

/* In a sweep or a spot poll, both of which go through the phases. */
static inline bool pm_engine_polling(const struct pm_engine *engine)
{
	return engine->schedule.sweeping || engine->schedule.spot_polling;
}

static inline void pm_engine_wake_by(struct pm_engine *engine, int64_t when_us)
{
	pm_schedule_wake_by(&engine->schedule, when_us);
}

static inline bool pm_engine_elapsed(struct pm_engine *engine, int64_t then_us, uint64_t ms)
{
	return pm_schedule_elapsed(&engine->schedule, engine->now.mono_us, then_us, ms);
}

#endif
