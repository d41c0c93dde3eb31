/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "topology_source.h"

#include <stdlib.h>

#include "child.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/health/alerts.h"

/* A name can change with no event at all. */
#define REFRESH_MS 60000
#define RETRY_MS 100
#define FIRST_DISCOVERY_RETRY_MS 2000

static uint64_t digest_silent_nodes(const struct pm_db *db)
{
	uint64_t digest = 0;

	PM_FOR_EACH_NODE(node, db)
		if (node->silences && !(node->flags & PM_NODE_ABSENT))
			digest = (digest + node->guid) * UINT64_C(0x9e3779b97f4a7c15);
	return digest;
}

static void apply(struct pm_engine *engine, struct pm_topology *topology, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;

	pm_lock(manager);
	manager->db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;

	struct pm_time now = pm_now();

	now.wall_ms = pm_db_now(manager->db, now);

	bool done = pm_db_apply(manager->db, topology, manager->config.ignore_cas, now.wall_ms);

	/* A silent node that has now left is no news. */
	engine->silent_nodes = digest_silent_nodes(manager->db);
	/* Flaps and degraded links need not wait for the next sweep. */
	if (done && engine->has_topology && !sweep_due)
		pm_alerts_review(manager->db, &manager->config, now, &engine->events.observer);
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

void pm_engine_time_discovery(struct pm_engine *engine)
{
	if (!pm_job_busy(engine->manager, PM_JOB_DISCOVER))
		pm_schedule_discovery_ended(&engine->discovery, engine->now.mono_us);
}

void pm_engine_look_for_change(struct pm_engine *engine, const struct pm_event *event)
{
	if (event->type == PM_EVENT_READING && event->reading.report_growth &&
	    event->reading.growth->counters & PM_BIT(PM_LINK_DOWNED))
		engine->discovery.prompted = true;
}

static void plan_discovery(struct pm_engine *engine, bool changed)
{
	struct pm_manager *manager = engine->manager;
	uint64_t interval_ms = manager->config.discovery_interval_ms;
	uint64_t m_key = pm_m_key(&manager->config, engine->host.m_key);
	uint64_t silent_nodes = digest_silent_nodes(manager->db);

	if (!engine->has_topology)
		interval_ms = PM_MIN(interval_ms, FIRST_DISCOVERY_RETRY_MS);
	engine->discovery.prompted |=
		changed || m_key != engine->m_key || silent_nodes != engine->silent_nodes;
	engine->m_key = m_key;
	engine->silent_nodes = silent_nodes;
	/* The end of a run wakes us, also of one from before a disable. */
	if (pm_job_busy(manager, PM_JOB_DISCOVER))
		return;
	pm_engine_time_discovery(engine);
	if (pm_schedule_discovery(&engine->schedule, &engine->discovery, engine->now.mono_us,
				  interval_ms))
		pm_job_ask(manager, PM_JOB_DISCOVER);
}

void pm_engine_track(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	bool from_host = engine->host.source == PM_TOPOLOGY_HOST;
	bool switched = from_host != engine->from_host;
	bool changed = atomic_exchange(&manager->topology_changed, false) || switched;

	pm_lock(manager);

	struct pm_topology *discovered = manager->discovered;

	manager->discovered = NULL;
	/* A standalone manager takes over for good, and still clears only by its own setting. */
	pm_saving_follow_right(&manager->saving, manager->db,
			       engine->host.may_clear || manager->host->standalone,
			       engine->now.mono_us);
	if (engine->host.source == PM_TOPOLOGY_DISCOVERY)
		plan_discovery(engine, changed);
	pm_unlock(manager);
	if (from_host && switched) {
		pm_problem(manager, PM_PROBLEM_DISCOVERY, NULL);
		pm_problem(manager, PM_PROBLEM_LID_CHECK, NULL);
	}
	engine->from_host = from_host;
	if (from_host)
		copy_from_host(engine, changed, sweep_due);
	else if (discovered)
		apply(engine, discovered, sweep_due);
	if (discovered)
		pm_topology_free(discovered);
	free(discovered);
}
