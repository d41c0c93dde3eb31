/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "topology_source.h"

#include <inttypes.h>
#include <string.h>

#include "child.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/subnet_managers.h"

/* A name can change with no event at all. */
#define REFRESH_MS 60000
#define RETRY_MS 100
#define FIRST_DISCOVERY_RETRY_MS 2000
#define REFUSED_RETRY_MS 2000

/* Each copy can void a sweep's unbooked readings. Without a limit, a sweep might never end. */
#define MOST_COPIES_IN_A_SWEEP 3

/*
 * Marks the nodes that were already silent when this discovery began: their LIDs are now known to
 * be right. pm_db_apply() has cleared the flag of any node whose LID changed.
 */
static void mark_silent_nodes_rediscovered(struct pm_db *db)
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
		mark_silent_nodes_rediscovered(db);
	/* Counted here, not when it ends: the sweep takes a new count to mean fresh LIDs. */
	if (!engine->from_host && !topology->losses.guid)
		db->stat[done ? PM_STAT_DISCOVERIES : PM_STAT_DISCOVERY_FAILURES]++;
	/* A lost switch, flaps and degraded links need not wait for the end of a sweep. */
	if (done && engine->has_topology)
		pm_alerts_review_topology(db, &manager->config, now, &engine->events.observer);
	if (done && engine->sweep)
		pm_sweep_links_changed(engine->sweep);
	if (done)
		pm_sms_review(db, topology, now, &engine->events.observer);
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
		engine->copies_in_sweep += pm_engine_polling(engine);
		return;
	}
	manager->topology_changed = true;
	engine->next_copy_us = pm_in_ms(copied ? REFUSED_RETRY_MS : RETRY_MS);
	pm_engine_wake_by(engine, engine->next_copy_us);
}

static void copy_from_host_if_needed(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	bool names_may_be_old =
		engine->topology_us < manager->names_may_change_until_us ||
		engine->now.mono_us - engine->topology_us > REFRESH_MS * INT64_C(1000);

	if (manager->topology_changed || !engine->has_topology || (sweep_due && names_may_be_old))
		copy_from_host(engine);
}

void pm_topology_refresh_in_sweep(struct pm_engine *engine)
{
	if (engine->from_host && engine->host.source == PM_TOPOLOGY_HOST &&
	    !engine->host.assigning_lids && engine->manager->topology_changed &&
	    engine->copies_in_sweep < MOST_COPIES_IN_A_SWEEP) {
		engine->now = pm_now();
		copy_from_host(engine);
	}
}

/* True if a node has fallen silent since the last discovery began, or answers again. */
static bool silent_nodes_changed(struct pm_db *db)
{
	bool changed = false;

	PM_FOR_EACH_NODE(node, db) {
		bool was_silent = node->flags & PM_NODE_REDISCOVERING;

		changed |= was_silent != (node->unanswered_tries > 0) &&
			   !(node->flags & PM_NODE_ABSENT);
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
	engine->discovery.prompted |= silent_nodes_changed(manager->db);
	engine->discovery.prompted |= atomic_exchange(&manager->topology_changed, false);
	engine->discovery.prompted |= m_key != engine->m_key;
	engine->m_key = m_key;
	/* Wait for a running discovery, whose end wakes us, and apply its result first. */
	if (pm_job_busy(manager, PM_JOB_DISCOVER) || manager->has_discovered)
		return;
	pm_schedule_discovery_ended(&engine->discovery, engine->now.mono_us);
	if (!engine->has_topology &&
	    engine->asked_before_discovery > manager->sweeps_without_topology) {
		manager->sweeps_without_topology = engine->asked_before_discovery;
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

void pm_topology_refresh(struct pm_engine *engine, bool sweep_due)
{
	struct pm_manager *manager = engine->manager;
	bool from_host = engine->host.source == PM_TOPOLOGY_HOST;

	if (from_host != engine->from_host)
		manager->topology_changed = true;
	engine->from_host = from_host;
	engine->copies_in_sweep = 0;
	pm_lock(manager);

	struct pm_topology discovered = { 0 };
	bool has_discovered =
		manager->has_discovered &&
		(from_host || !pm_schedule_awaits_silences(&engine->schedule, engine->now.mono_us));

	if (has_discovered) {
		discovered = manager->discovered;
		manager->discovered = (struct pm_topology){ 0 };
		manager->has_discovered = false;
	}
	manager->db->topology_lags = !from_host;
	/* osmperfd always counts as the master here. Whether it clears is up to its settings. */
	pm_saving_follow_right(&manager->saving, manager->db,
			       engine->host.may_clear || manager->host->standalone,
			       engine->now.mono_us);
	pm_unlock(manager);
	/* Repeated at each turn: a job from before we became master may still fail. */
	if (from_host) {
		pm_problem(manager, PM_PROBLEM_DISCOVERY, NULL);
		pm_problem(manager, PM_PROBLEM_LID_CHECK, NULL);
		copy_from_host_if_needed(engine, sweep_due);
	} else if (has_discovered && !apply(engine, &discovered)) {
		engine->discovery.prompted = true;
	}
	pm_topology_free(&discovered);
	if (engine->host.source != PM_TOPOLOGY_DISCOVERY)
		return;
	pm_lock(manager);
	plan_discovery(engine);
	pm_unlock(manager);
}

struct discovery {
	const struct pm_host *host;
	struct pm_topology topology;
};

static bool read_topology(void *context, FILE *in)
{
	struct discovery *run = context;

	return pm_topology_read(&run->topology, in, run->host->rename_node, run->host->context);
}

static const char *name_of(const struct pm_topology *topology, uint64_t guid)
{
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (topology->nodes[i].guid == guid)
			return topology->names + topology->nodes[i].name;
	return PM_NAME_UNKNOWN;
}

static bool all_answered(const struct pm_topology *topology, struct pm_error *error)
{
	static const char *const names[PM_QUESTIONS] = {
		[PM_ASK_NODE_INFO] = "NodeInfo",
		[PM_ASK_PORT_INFO] = "PortInfo",
		[PM_ASK_DESCRIPTION] = "NodeDescription",
		[PM_ASK_SWITCH_INFO] = "SwitchInfo",
		[PM_ASK_EXTENDED_PORT_INFO] = "ExtendedPortInfo",
	};
	const struct pm_losses *losses = &topology->losses;
	char counts[PM_QUESTIONS * 32] = "";

	if (!losses->guid)
		return true;
	for (enum pm_question question = 0; question < PM_QUESTIONS; question++) {
		size_t used = strlen(counts);

		if (losses->counts[question])
			snprintf(counts + used, sizeof(counts) - used, "%s%" PRIu32 " %s",
				 used ? ", " : "", losses->counts[question], names[question]);
	}
	return pm_fail(error,
		       "no usable answer to %s, such as %s %s port %u of \"%s\" (0x%016" PRIx64
		       "); what was not seen keeps its last state",
		       counts, names[losses->question],
		       losses->question == PM_ASK_NODE_INFO ? "beyond" : "at", losses->number,
		       name_of(topology, losses->guid), losses->guid);
}

void pm_discover_run(struct pm_manager *manager)
{
	struct discovery run = { .host = manager->host };
	struct pm_child_task task = { .timeout_ms = pm_current_config(manager).discovery_timeout_ms,
				      .read = read_topology,
				      .context = &run };
	struct pm_error why, error;
	bool done = pm_child_run(manager, &task, &why) ||
		    pm_fail(&error, "failed: %s; keeping the last topology", why.text);
	bool complete = done && all_answered(&run.topology, &error);
	/* The host may have become the master meanwhile, and has its own tables then. */
	bool needed = run.host->state(run.host->context).source != PM_TOPOLOGY_HOST;

	pm_lock(manager);

	bool wanted = manager->enabled && needed;

	/* A complete one is counted later, in apply(). */
	manager->db->stat[PM_STAT_DISCOVERY_FAILURES] += wanted && !complete;
	if (done && wanted) {
		struct pm_topology older = manager->discovered;

		manager->discovered = run.topology;
		manager->has_discovered = true;
		run.topology = older;
	}
	pm_unlock(manager);
	pm_topology_free(&run.topology);
	if (wanted)
		pm_problem(manager, PM_PROBLEM_DISCOVERY, complete ? NULL : error.text);
}
