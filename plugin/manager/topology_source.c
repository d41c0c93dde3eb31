/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "topology_source.h"

#include <stdlib.h>

#include "osmperfmgr/health/alerts.h"
#include "state_file.h"

/* A name can change with no event at all. */
#define REFRESH_MS 60000
#define RETRY_MS 100
#define FIRST_DISCOVERY_RETRY_MS 2000

static void apply(struct pm_engine *engine, struct pm_topology *topology, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;

	pm_lock(manager);
	manager->db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;

	bool done =
		pm_db_apply(manager->db, topology, manager->config.ignore_cas, engine->now.wall_ms);

	/* Flaps and degraded links need not wait for the next sweep. */
	if (done && engine->has_topology && !sweep_due)
		pm_alerts_review(manager->db, &manager->config, engine->now.wall_ms,
				 &engine->events.observer);
	pm_unlock(manager);
	pm_problem(manager, PM_PROBLEM_TOPOLOGY,
		   done ? NULL : "too large, or out of memory; keeping the last one");
	engine->has_topology |= done;
}

static void copy_from_host(struct pm_engine *engine, bool changed, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	const struct pm_host *host = manager->host;
	struct pm_topology topology = { 0 };
	uint64_t hold_us = 0;
	bool doubtful = engine->topology_us < manager->names_doubtful_until_us ||
			engine->now.mono_us - engine->topology_us > REFRESH_MS * INT64_C(1000);

	if (!changed && engine->has_topology && !(sweep_due && doubtful))
		return;

	bool copied = host->copy_topology(host->context, &topology, &hold_us);

	if (copied)
		apply(engine, &topology, sweep_due);
	pm_topology_free(&topology);
	pm_lock(manager);
	manager->db->stat[PM_STAT_LOCK_HOLD_US] =
		PM_MAX(manager->db->stat[PM_STAT_LOCK_HOLD_US], hold_us);
	pm_unlock(manager);
	if (copied) {
		engine->topology_us = engine->now.mono_us;
	} else {
		manager->topology_changed = true;
		pm_engine_wake_by(engine, pm_in_ms(RETRY_MS));
	}
}

static void plan_discovery(struct pm_engine *engine, bool changed)
{
	struct pm_manager *manager = engine->manager;
	uint64_t interval_ms = manager->config.discovery_interval_ms;

	if (!engine->has_topology)
		interval_ms = PM_MIN(interval_ms, FIRST_DISCOVERY_RETRY_MS);
	if (changed)
		engine->discovery_us = 0;
	if (pm_job_busy(manager, PM_JOB_DISCOVER) ||
	    !pm_engine_elapsed(engine, engine->discovery_us, interval_ms))
		return;
	engine->discovery_us = engine->now.mono_us;
	pm_job_ask(manager, PM_JOB_DISCOVER);
	pm_engine_elapsed(engine, engine->discovery_us, interval_ms);
}

static void plan_inheriting(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (!engine->followed.may_clear) {
		manager->clears_at_takeover = manager->db->stat[PM_STAT_CLEARS];
		manager->inherit_pending = pm_path_given(manager->config.inherit_file);
		engine->inherit_us = 0;
	}
	if (!manager->inherit_pending ||
	    !pm_engine_elapsed(engine, engine->inherit_us, manager->config.state_interval_ms))
		return;
	engine->inherit_us = engine->now.mono_us;
	pm_job_ask(manager, PM_JOB_INHERIT);
}

void pm_engine_track(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	struct pm_host_state now = engine->host, before = engine->followed;
	bool from_host = now.source == PM_TOPOLOGY_HOST;
	bool switched = from_host != (before.source == PM_TOPOLOGY_HOST);
	bool changed = atomic_exchange(&manager->topology_changed, false) || switched;

	pm_lock(manager);

	struct pm_topology *discovered = manager->discovered;

	manager->discovered = NULL;
	if (now.may_clear)
		plan_inheriting(engine);
	else
		manager->inherit_pending = false;
	/* Whoever clears next may be about to inherit our file. */
	if (!now.may_clear && before.may_clear)
		pm_state_save_soon(manager);
	if (now.source == PM_TOPOLOGY_DISCOVERY)
		plan_discovery(engine, changed);
	pm_unlock(manager);
	if (from_host && switched)
		pm_problem(manager, PM_PROBLEM_DISCOVERY, NULL);
	engine->followed = now;
	if (from_host)
		copy_from_host(engine, changed, sweep_due);
	else if (discovered)
		apply(engine, discovered, sweep_due);
	if (discovered)
		pm_topology_free(discovered);
	free(discovered);
}
