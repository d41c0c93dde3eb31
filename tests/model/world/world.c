/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "world.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "disk.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/state/clear_counters.h"
#include "osmperfmgr/state/inherit.h"
#include "witness.h"

#define EPOCH_MS INT64_C(1700000000000)

/* Far beyond the slowest sweep, so that one that never ends fails rather than hangs. */
#define LONGEST_SWEEP_US INT64_C(3600000000)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_MANAGER(each, world) \
	for (struct manager *each = (world)->manager; each != (world)->manager + WORLD_MANAGERS; \
	     each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void write_log(void *context, const char *line)
{
	fprintf(((struct manager *)context)->log_stream, "%s\n", line);
}

static void set_time(struct world *world, int64_t mono_us)
{
	world->now = (struct pm_time){ mono_us, EPOCH_MS + world->clock_step_ms + mono_us / 1000 };
}

struct world *world_create(uint64_t seed)
{
	struct world *world = calloc(1, sizeof(*world));

	assert(world);
	world->seed = seed;
	/* A time of 0 means never. */
	set_time(world, 1000000);
	model_fabric_init(&world->fabric, seed);
	FOR_EACH_MANAGER(manager, world) {
		manager->world = world;
		manager->wire.subnet = &world->fabric.subnet;
		manager->is_master = manager == world->manager;
		manager->file = &manager->own_file;
		manager->observer = (struct pm_observer){ witness_event, manager };
		manager->replies = calloc(REPLIES_KEPT, sizeof(*manager->replies));
		manager->log_stream = open_memstream(&manager->log, &manager->log_size);
		assert(manager->replies && manager->log_stream);
		pm_config_defaults(&manager->config);
	}
	return world;
}

void world_destroy(struct world *world)
{
	FOR_EACH_MANAGER(manager, world)
		manager_crash(manager);
	FOR_EACH_MANAGER(manager, world) {
		model_wire_close(&manager->wire);
		state_copy_free(&manager->own_file.content);
		free(manager->replies);
		fclose(manager->log_stream);
		free(manager->log);
	}
	free(world);
}

static void send_requests(struct manager *manager, struct reply_seen *fresh)
{
	struct pm_time now = manager->world->now;
	struct pm_request request;

	while (pm_sweep_next(manager->sweep, now, &request)) {
		struct model_mad *mad = model_wire_buffer(&manager->wire);
		uint32_t tid = model_mad_tid(request.mad);

		mad->to = request.to;
		mad->timeout_ms = request.timeout_ms;
		mad->retries = request.retries;
		mad->tag = manager->starts;
		memcpy(mad->request, request.mad, PM_MAD_SIZE);
		if (model_mad_method(mad->request) != MODEL_GET)
			witness_clear(manager, mad, fresh);
		require(manager, pm_sweep_outstanding(manager->sweep) <= manager->config.window,
			"more requests than the window");
		if (model_wire_submit(&manager->wire, mad, now.mono_us))
			pm_sweep_on_refusal(manager->sweep, now, tid);
		else
			model_wire_launch(&manager->wire, tid, true);
	}
}

static void take_topology(struct manager *manager)
{
	struct pm_topology topology = { 0 };

	model_describe(&manager->world->fabric, &topology);
	require(manager,
		pm_db_apply(manager->db, &topology, manager->config.ignore_cas,
			    pm_db_now(manager->db, manager->world->now)),
		"a topology was refused");
	pm_topology_free(&topology);
	pm_sweep_links_changed(manager->sweep);
	manager->lids_moved = false;
}

static void drop_claims(struct manager *manager)
{
	free(manager->claims);
	manager->claims = NULL;
}

static void check_lids(struct manager *manager)
{
	struct world *world = manager->world;
	struct pm_topology topology = { 0 };

	if (!manager->claims && pm_sweep_phase(manager->sweep) == PM_PHASE_CHECKING) {
		manager->claims = pm_sweep_claims(manager->sweep, &manager->claim_count);
		manager->check_due_us = world->now.mono_us + manager->check_us;
	}
	if (!manager->claims || world->now.mono_us < manager->check_due_us)
		return;
	trace(manager, manager->check_fails ? "fails to check LIDs" : "checks LIDs");
	if (!manager->check_fails)
		model_describe(&world->fabric, &topology);
	pm_lid_claims_judge(manager->claims, manager->claim_count, &topology);
	pm_topology_free(&topology);
	pm_sweep_checked(manager->sweep, world->now, manager->claims, manager->claim_count);
	drop_claims(manager);
	pm_schedule_wake_by(&manager->schedule, 0);
}

static void turn(struct manager *manager, struct reply_seen *fresh)
{
	struct pm_schedule *schedule = &manager->schedule;
	struct pm_time now = manager->world->now;
	uint32_t nodes = manager->db->node_count;

	pm_sweep_advance(manager->sweep, now);
	if (manager->stopping) {
		send_requests(manager, fresh);
		return;
	}
	if (!(schedule->sweeping || schedule->spot_polling) || !manager->is_master)
		pm_saving_follow_right(&manager->saving, manager->db, manager->is_master,
				       now.mono_us);
	pm_schedule_drive(
		schedule, manager->sweep, now,
		(struct pm_turn_facts){ manager->is_master, manager->sweeping, manager->watches });
	if (manager->db->node_count < nodes)
		oracle_on_forget(manager->oracle, manager->db);
	send_requests(manager, fresh);
	if (pm_schedule_follow_up(schedule, manager->sweep, now)) {
		manager->sweeping = false;
		manager->world->sweeps++;
		trace(manager, "ends a sweep");
		witness_totals(manager);
	}
	check_lids(manager);
}

/* Does all that can be done now. */
static void run(struct manager *manager, struct reply_seen *fresh)
{
	int64_t now_us = manager->world->now.mono_us;

	do {
		manager->schedule.wake_us = INT64_MAX;
		turn(manager, fresh);
		fresh = NULL;
		if (disk_due(manager) <= now_us) {
			disk_work(manager);
			manager->schedule.wake_us = 0;
		}
	} while (manager->schedule.wake_us <= now_us);
}

static struct reply_seen *hand_over(struct manager *manager, struct model_mad *mad)
{
	struct reply_seen *seen = witness_reply(manager, mad);

	if (mad->length)
		pm_sweep_on_reply(manager->sweep, manager->world->now, mad->reply, mad->length);
	else
		pm_sweep_on_timeout(manager->sweep, manager->world->now, mad->tid);
	return seen;
}

static int64_t next_event(const struct manager *manager)
{
	int64_t due_us = model_wire_due(&manager->wire);

	if (!manager->db)
		return due_us;
	due_us = PM_MIN(due_us, pm_sweep_deadline(manager->sweep));
	due_us = PM_MIN(due_us, manager->schedule.wake_us);
	due_us = PM_MIN(due_us, manager->claims ? manager->check_due_us : INT64_MAX);
	return PM_MIN(due_us, disk_due(manager));
}

bool world_step(struct world *world, int64_t until_us)
{
	struct manager *first = &world->manager[0];

	FOR_EACH_MANAGER(manager, world)
		if (next_event(manager) < next_event(first))
			first = manager;
	if (next_event(first) > until_us) {
		set_time(world, PM_MAX(until_us, world->now.mono_us));
		return false;
	}
	set_time(world, PM_MAX(next_event(first), world->now.mono_us));

	struct model_mad *mad = model_wire_peek(&first->wire, world->now.mono_us);
	struct reply_seen *fresh = NULL;

	if (first->db)
		pm_sweep_doubt_lids(first->sweep, !first->is_master || first->lids_moved);
	if (mad && first->db && mad->tag == first->starts)
		fresh = hand_over(first, mad);
	if (mad)
		model_wire_pop(&first->wire);
	if (first->db)
		run(first, fresh);
	return true;
}

void world_wait(struct world *world, uint64_t ms)
{
	int64_t until_us = world->now.mono_us + (int64_t)ms * 1000;

	while (world_step(world, until_us))
		;
}

/* A sum over all that a step of the clock could upset. */
static uint64_t ages_and_counts(struct manager *manager)
{
	uint64_t sum = manager_figure(manager, PM_STAT_STALE_PORTS);
	int64_t now_ms = (int64_t)manager->db->stat[PM_STAT_TAKEN_MS];
	const struct pm_downtime *down = &manager->db->downtime;
	/* A step back shortens the time before the start, which only the clock has measured. */
	int64_t unreal_s = PM_MIN(PM_MAX(-down->stepped_s, 0), down->seconds);

	PM_FOR_EACH_NODE(node, manager->db) {
		bool absent = node->flags & PM_NODE_ABSENT;

		if (absent)
			sum += (uint64_t)(now_ms / 1000 - node->left_s +
					  (node->left_s <= down->saved_s ? unreal_s : 0));
		PM_FOR_EACH_PORT(port, manager->db, node) {
			if (!port->read_ms)
				continue;
			sum += (uint64_t)(now_ms - port->read_ms);
			if (absent && port->read_ms / 1000 <= down->saved_s)
				sum += (uint64_t)unreal_s * 1000;
		}
	}
	return sum;
}

void world_step_clock(struct world *world, int64_t seconds)
{
	uint64_t before[WORLD_MANAGERS] = { 0 };

	FOR_EACH_MANAGER(manager, world)
		before[manager - world->manager] = manager->db ? ages_and_counts(manager) : 0;
	trace(world->manager, "the clock steps by %" PRId64 " s", seconds);
	world->clock_step_ms += seconds * 1000;
	world->clock_stepped = true;
	set_time(world, world->now.mono_us);
	FOR_EACH_MANAGER(manager, world)
		require(manager,
			!manager->db ||
				ages_and_counts(manager) == before[manager - world->manager],
			"a step of the clock has changed an age");
	FOR_EACH_MANAGER(manager, world)
		pm_schedule_wake_by(&manager->schedule, 0);
}

void world_swap_lids(struct world *world, struct model_node *a, struct model_node *b)
{
	trace(world->manager, "the LIDs of %s and %s are swapped", a->name, b->name);
	model_swap_lids(a, b);
	FOR_EACH_MANAGER(manager, world)
		manager->lids_moved = true;
}

void manager_step(struct manager *manager)
{
	require(manager, world_step(manager->world, manager->began_us + LONGEST_SWEEP_US),
		"a sweep that does not end");
}

void manager_start(struct manager *manager)
{
	struct model_fabric *fabric = &manager->world->fabric;

	trace(manager, "starts");
	manager->starts++;
	memset(manager->replies, 0, REPLIES_KEPT * sizeof(*manager->replies));
	manager->db = pm_db_create();
	assert(manager->db);
	manager->oracle = oracle_create(fabric);
	/* The kernel gives each agent TIDs of its own. */
	manager->sweep = pm_sweep_create(manager->db, &manager->config, &manager->observer,
					 manager->serial + (manager->starts - 1) * 100003);
	assert(manager->sweep);
	pm_sweep_set_pkeys(manager->sweep, fabric->pkeys, PM_ARRAY_SIZE(fabric->pkeys));
	snprintf(manager->config.inherit_file, PM_PATH_SIZE, "%s",
		 manager->inherits ? "other" : "");
	manager->event_log = (struct pm_event_log){ .config = &manager->config,
						    .write = write_log,
						    .context = manager };
	manager->saving = (struct pm_saving){ .config = &manager->config,
					      .has_file = manager->file,
					      .start = disk_start,
					      .context = manager };
	manager->schedule = (struct pm_schedule){ .saving = &manager->saving, .db = manager->db };
	pm_saving_set_enabled(&manager->saving, true, manager->world->now.mono_us);
	manager_look(manager);
}

static void wait_for_files(struct manager *manager)
{
	manager->began_us = manager->world->now.mono_us;
	while (disk_due(manager) != INT64_MAX)
		manager_step(manager);
}

void manager_stop(struct manager *manager)
{
	trace(manager, "stops");
	manager->sweeping = false;
	manager->began_us = manager->world->now.mono_us;
	pm_sweep_stop(manager->sweep);
	drop_claims(manager);
	manager->stopping = true;
	while (pm_sweep_outstanding(manager->sweep))
		manager_step(manager);
	pm_saving_set_enabled(&manager->saving, false, manager->world->now.mono_us);
	wait_for_files(manager);
	manager_crash(manager);
}

void manager_crash(struct manager *manager)
{
	trace(manager, "is gone");
	pm_sweep_destroy(manager->sweep);
	pm_db_destroy(manager->db);
	oracle_destroy(manager->oracle);
	drop_claims(manager);
	disk_release(manager);
	manager->sweep = NULL;
	manager->db = NULL;
	manager->oracle = NULL;
	manager->sweeping = manager->stopping = false;
}

static void carry_on(struct manager *manager)
{
	witness_totals(manager);
	run(manager, NULL);
}

void manager_look(struct manager *manager)
{
	take_topology(manager);
	manager->db->stat[PM_STAT_DISCOVERIES] += !manager->is_master;
	carry_on(manager);
}

void manager_begin(struct manager *manager)
{
	trace(manager, "begins a sweep");
	manager->schedule.asked++;
	manager->sweeping = true;
	manager->began_us = manager->world->now.mono_us;
	run(manager, NULL);
}

bool manager_begin_spot(struct manager *manager, const struct model_node *node, uint32_t number)
{
	const struct pm_node *known = pm_db_find(manager->db, node->guid);
	struct pm_port *port = known ? pm_node_port(manager->db, known, number) : NULL;

	if (!port || manager->sweeping ||
	    !pm_schedule_may_spot_poll(&manager->schedule, manager->sweep))
		return false;
	port->flags |= PM_PORT_SPOT;
	manager->schedule.spot_polling = pm_sweep_begin_spot(manager->sweep, manager->world->now);
	trace(manager, "begins a spot poll of %s[%u]", node->name, number);
	manager->began_us = manager->world->now.mono_us;
	run(manager, NULL);
	return true;
}

void manager_finish(struct manager *manager)
{
	while (manager->sweeping || manager->schedule.spot_polling)
		manager_step(manager);
}

void manager_sweep(struct manager *manager)
{
	world_wait(manager->world, manager->config.period_ms);
	manager_look(manager);
	manager_begin(manager);
	manager_finish(manager);
}

void manager_save(struct manager *manager)
{
	pm_saving_save_soon(&manager->saving, manager->world->now.mono_us);
	wait_for_files(manager);
}

void manager_clear_counters(struct manager *manager)
{
	struct world *world = manager->world;

	trace(manager, "runs clear_counters");
	/* As the reset will, but the oracle has to see which totals that leaves. */
	pm_inherit_settle(manager->db);
	witness_totals(manager);
	require(manager, pm_db_reset(manager->db, pm_db_now(manager->db, world->now)), "no reset");
	oracle_on_reset(manager->oracle);
	world->last_clear_id = manager->db->stat[PM_STAT_CLEAR_ID];
	FOR_EACH_MANAGER(each, world) {
		oracle_on_any_reset(each->oracle, world->now.mono_us / 1000);
		oracle_on_any_reset(each->own_file.content.oracle, world->now.mono_us / 1000);
		oracle_on_any_reset(each->being_written.oracle, world->now.mono_us / 1000);
	}
	pm_saving_save_soon(&manager->saving, world->now.mono_us);
	carry_on(manager);
}

void manager_forget_absent(struct manager *manager)
{
	trace(manager, "forgets absent nodes");
	pm_forget_expired(manager->db, INT64_MAX, (struct pm_time){ 0 }, NULL);
	oracle_on_forget(manager->oracle, manager->db);
	carry_on(manager);
}

uint32_t manager_log_lines(struct manager *manager, const char *text)
{
	uint32_t count = 0;

	fflush(manager->log_stream);
	for (const char *at = manager->log; (at = strstr(at, text)); at = strchr(at, '\n'))
		count++;
	return count;
}
