/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "topology_source.h"

#include <stdlib.h>

#include "child.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/alerts.h"

/* A name can change with no event at all. */
#define REFRESH_MS 60000
#define RETRY_MS 100
#define FIRST_DISCOVERY_RETRY_MS 2000
#define REFUSED_RETRY_MS 2000

/* Each may void a sweep's unbooked readings, so a fabric in turmoil could keep it from ending. */
#define MOST_IN_A_SWEEP 3

/* The topology is newer than these silences. A node with a new LID has lost its note by now. */
static void confirm_silences(struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db)
		if (node->flags & PM_NODE_REDISCOVERING)
			node->flags |= PM_NODE_REDISCOVERED;
}

static bool apply(struct pm_engine *engine, struct pm_topology *topology)
{
	struct pm_manager *manager = engine->manager;
	struct pm_db *db = manager->db;

	pm_lock(manager);
	db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;

	struct pm_time now = pm_now();

	now.wall_ms = pm_db_now(db, now);

	bool done = pm_db_apply(db, topology, manager->config.ignore_cas, now.wall_ms);

	if (done)
		confirm_silences(db);
	/* It counts only now, because the sweep takes the count to mean that the LIDs are fresh. */
	if (!engine->from_host && !topology->losses.guid)
		db->stat[done ? PM_STAT_DISCOVERIES : PM_STAT_DISCOVERY_FAILURES]++;
	/* A lost switch, flaps and degraded links need not wait for the end of a sweep. */
	if (done && engine->has_topology)
		pm_alerts_review(db, &manager->config, now, &engine->events.observer);
	pm_unlock(manager);
	pm_problem(manager, PM_PROBLEM_TOPOLOGY,
		   done ? NULL : "too large, or out of memory; keeping the last one");
	engine->has_topology |= done;
	return done;
}

/* Until a copy has been applied, topology_changed stays set, and so the LIDs stay in doubt. */
static void copy_from_host(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	const struct pm_host *host = manager->host;
	struct pm_topology topology = { 0 };
	uint64_t hold_us = 0;

	if (!pm_engine_elapsed(engine, engine->next_copy_us, 0))
		return;
	manager->topology_changed = false;

	bool copied = host->copy_topology(host->context, &topology, &hold_us);
	bool applied = copied && apply(engine, &topology);

	pm_topology_free(&topology);
	pm_lock(manager);
	manager->db->stat[PM_STAT_LOCK_HOLD_US] =
		PM_MAX(manager->db->stat[PM_STAT_LOCK_HOLD_US], hold_us);
	pm_unlock(manager);
	if (applied) {
		engine->topology_us = engine->now.mono_us;
		engine->copies_in_sweep += engine->schedule.sweeping;
		return;
	}
	manager->topology_changed = true;
	engine->next_copy_us = pm_in_ms(copied ? REFUSED_RETRY_MS : RETRY_MS);
	pm_engine_wake_by(engine, engine->next_copy_us);
}

static void track_host(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	bool doubtful = engine->topology_us < manager->names_doubtful_until_us ||
			engine->now.mono_us - engine->topology_us > REFRESH_MS * INT64_C(1000);

	if (manager->topology_changed || !engine->has_topology || (sweep_due && doubtful))
		copy_from_host(engine);
}

void pm_engine_track_in_sweep(struct pm_engine *engine)
{
	if (engine->from_host && engine->host.source == PM_TOPOLOGY_HOST &&
	    !engine->host.assigning_lids && engine->manager->topology_changed &&
	    engine->copies_in_sweep < MOST_IN_A_SWEEP) {
		engine->now = pm_now();
		copy_from_host(engine);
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

/* True if a node has fallen silent since the last discovery began, or answers again. */
static bool silences_changed(struct pm_db *db)
{
	bool changed = false;

	PM_FOR_EACH_NODE(node, db) {
		bool noted = node->flags & PM_NODE_REDISCOVERING;

		changed |= noted != (node->unanswered_tries > 0) && !(node->flags & PM_NODE_ABSENT);
		if (!node->unanswered_tries)
			node->flags &= ~PM_NODE_REDISCOVERY_FLAGS;
	}
	return changed;
}

static void plan_discovery(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	uint64_t interval_ms = manager->config.discovery_interval_ms;
	uint64_t m_key = pm_m_key(&manager->config, engine->host.m_key);

	if (!engine->has_topology)
		interval_ms = PM_MIN(interval_ms, FIRST_DISCOVERY_RETRY_MS);
	engine->discovery.prompted |= silences_changed(manager->db);
	engine->discovery.prompted |= atomic_exchange(&manager->topology_changed, false);
	engine->discovery.prompted |= m_key != engine->m_key;
	engine->m_key = m_key;
	/* The end of a run wakes us, also of one from before a disable. Its result comes first. */
	if (pm_job_busy(manager, PM_JOB_DISCOVER) || manager->discovered)
		return;
	pm_engine_time_discovery(engine);
	if (!engine->has_topology &&
	    engine->asked_before_discovery > manager->sweeps_undiscovered) {
		manager->sweeps_undiscovered = engine->asked_before_discovery;
		pthread_cond_broadcast(&manager->progress);
	}
	if (!pm_schedule_discovery(&engine->schedule, &engine->discovery, engine->now.mono_us,
				   interval_ms))
		return;
	PM_FOR_EACH_NODE(node, manager->db)
		if (node->unanswered_tries)
			node->flags |= PM_NODE_REDISCOVERING;
	engine->asked_before_discovery = manager->sweeps_asked;
	pm_job_ask(manager, PM_JOB_DISCOVER);
}

void pm_engine_track(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	bool from_host = engine->host.source == PM_TOPOLOGY_HOST;

	if (from_host != engine->from_host)
		manager->topology_changed = true;
	engine->from_host = from_host;
	engine->copies_in_sweep = 0;
	pm_lock(manager);

	struct pm_topology *discovered = manager->discovered;

	manager->discovered = NULL;
	manager->db->topology_lags = !from_host;
	/* A standalone manager takes over for good, and still clears only by its own setting. */
	pm_saving_follow_right(&manager->saving, manager->db,
			       engine->host.may_clear || manager->host->standalone,
			       engine->now.mono_us);
	pm_unlock(manager);
	/* At each turn, since a run from before the takeover may end after it. */
	if (from_host) {
		pm_problem(manager, PM_PROBLEM_DISCOVERY, NULL);
		pm_problem(manager, PM_PROBLEM_LID_CHECK, NULL);
		track_host(engine, sweep_due);
	} else if (discovered && !apply(engine, discovered)) {
		engine->discovery.prompted = true;
	}
	if (discovered)
		pm_topology_free(discovered);
	free(discovered);
	if (engine->host.source != PM_TOPOLOGY_DISCOVERY)
		return;
	pm_lock(manager);
	plan_discovery(engine);
	pm_unlock(manager);
}
