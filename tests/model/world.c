/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "world.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/db/snapshot.h"

#define EPOCH_MS INT64_C(1700000000000)

/* Far beyond the slowest sweep, so that one that never ends fails rather than hangs. */
#define LONGEST_SWEEP_US INT64_C(3600000000)

/* The reading that has just been handed over, if any. */
struct fresh_reading {
	const struct model_node *node;
	uint32_t number;
	uint32_t half_full;
};

void world_fail(const struct world *world, const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fprintf(stderr, "model: seed %" PRIu64 ", sweep %" PRIu64 ": ", world->seed, world->sweeps);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_Exit(WORLD_BREACH);
}

PM_PRINTF(2, 3) static void trace(const struct manager *manager, const char *format, ...)
{
	const struct world *world = manager->world;
	va_list arguments;

	if (!world->traced)
		return;
	printf("%" PRId64 " us, manager %td: ", world->now.mono_us, manager - world->manager);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

static void require(const struct manager *manager, bool holds, const char *rule)
{
	if (!holds)
		world_fail(manager->world, "%s", rule);
}

static void write_log(void *context, const char *line)
{
	fprintf(((struct manager *)context)->log_stream, "%s\n", line);
}

static void set_time(struct world *world, int64_t mono_us)
{
	world->now = (struct pm_time){ .mono_us = mono_us, .wall_ms = EPOCH_MS + mono_us / 1000 };
}

struct world *world_create(uint64_t seed)
{
	struct world *world = calloc(1, sizeof(*world));

	assert(world);
	world->seed = seed;
	set_time(world, 0);
	model_fabric_init(&world->fabric, seed);
	for (struct manager *manager = world->manager; manager < world->manager + WORLD_MANAGERS;
	     manager++) {
		manager->world = world;
		manager->wire.subnet = &world->fabric.subnet;
		manager->policy = PM_CLEAR_AFTER_SAVE;
		manager->observer = (struct pm_observer){ .log = write_log, .context = manager };
		manager->log_stream = open_memstream(&manager->log, &manager->log_size);
		assert(manager->log_stream);
		pm_config_defaults(&manager->config);
	}
	return world;
}

static void remove_file(struct state_file *file)
{
	free(file->bytes);
	oracle_destroy(file->oracle);
	*file = (struct state_file){ 0 };
}

void world_destroy(struct world *world)
{
	for (struct manager *manager = world->manager; manager < world->manager + WORLD_MANAGERS;
	     manager++) {
		manager_crash(manager);
		model_wire_close(&manager->wire);
		remove_file(&manager->file);
		fclose(manager->log_stream);
		free(manager->log);
	}
	free(world);
}

static void judge(struct manager *manager)
{
	struct pm_error error;

	if (!manager->world->unjudged && !oracle_judge(manager->oracle, manager->db, &error))
		world_fail(manager->world, "%s", error.text);
}

static void check_clear(struct manager *manager, struct model_mad *mad,
			const struct fresh_reading *fresh)
{
	uint32_t number = model_mad_port(mad->request);
	uint32_t counters = model_mad_selected(mad->request);

	require(manager, manager->policy != PM_CLEAR_NOTHING, "a Set against the policy");
	require(manager, !mad->retries, "a Set that the kernel may repeat");
	require(manager, model_mad_attribute(mad->request) == PM_ATTR_COUNTERS,
		"a Set of another attribute than PortCounters");
	if (manager->world->unjudged)
		return;
	require(manager, fresh->node && fresh->number == number,
		"a Set that does not follow a reading of its port at once");
	require(manager, counters && !(counters & ~fresh->half_full),
		"a Set of a counter that does not need it");
	trace(manager, "clears %s[%u] %#x", fresh->node->name, number, counters);
	oracle_on_clear(manager->oracle, fresh->node, number, counters, false);
	/* The state file must allow for this clear, as far as the disk has let it. */
	if (manager->file.while_running)
		oracle_on_clear(manager->file.oracle, fresh->node, number,
				manager->saved_this_sweep ? counters : counters & PM_TRAFFIC_MASK,
				true);
}

/* Tells one process's requests from those of an earlier one, and of an earlier shape of its DB. */
static uint32_t tag_of(const struct manager *manager)
{
	return manager->starts << 16 | (manager->db->generation & 0xffff);
}

static void send_requests(struct manager *manager, const struct fresh_reading *fresh)
{
	struct pm_time now = manager->world->now;
	struct pm_request request;

	while (pm_sweep_next(manager->sweep, now, &request)) {
		struct model_mad *mad = model_wire_buffer(&manager->wire);
		uint32_t tid = model_mad_tid(request.mad);

		mad->to = request.to;
		mad->timeout_ms = request.timeout_ms;
		mad->retries = request.retries;
		mad->tag = tag_of(manager);
		memcpy(mad->request, request.mad, PM_MAD_SIZE);
		if (model_mad_method(mad->request) != MODEL_GET)
			check_clear(manager, mad, fresh);
		require(manager, pm_sweep_outstanding(manager->sweep) <= manager->config.window,
			"more requests than the window");
		if (model_wire_submit(&manager->wire, mad, now.mono_us))
			pm_sweep_on_refusal(manager->sweep, now, tid);
		else
			model_wire_launch(&manager->wire, tid, true);
	}
}

static void run(struct manager *manager, const struct fresh_reading *fresh)
{
	struct pm_sweep *sweep = manager->sweep;

	if (manager->db->stat[PM_STAT_ENABLED])
		pm_sweep_set_policy(sweep, manager->policy);

	pm_sweep_advance(sweep, manager->world->now);
	send_requests(manager, fresh);
	if (pm_sweep_phase(sweep) == PM_PHASE_SAVING) {
		manager_save(manager);
		manager->saved_this_sweep = !manager->disk_full;
		pm_sweep_saved(sweep);
		send_requests(manager, &(struct fresh_reading){ 0 });
	}
	if (manager->sweeping && pm_sweep_phase(sweep) == PM_PHASE_IDLE) {
		manager->sweeping = manager->saved_this_sweep = false;
		manager->world->sweeps++;
		trace(manager, "ends a sweep");
		judge(manager);
	}
}

static void trace_reading(struct manager *manager, struct model_mad *mad)
{
	struct pm_port_view view = manager_view(manager, mad->node, model_mad_port(mad->request));

	PM_FOR_EACH_BIT(id, mad->reading.mask)
		if (mad->reading.truth[id])
			trace(manager,
			      "reads %s[%u] %s: %" PRIu64 ", true %" PRIu64 ", total %" PRIu64 "%s",
			      view.name, view.number, pm_counters[id].name, mad->reading.value[id],
			      mad->reading.truth[id], view.total[id],
			      view.lower_bound & PM_BIT(id) ? " or more" : "");
}

static struct fresh_reading hand_over(struct manager *manager, struct model_mad *mad)
{
	struct world *world = manager->world;
	struct fresh_reading fresh = { .node = mad->node, .number = model_mad_port(mad->request) };
	struct pm_error error;

	if (mad->length)
		pm_sweep_on_reply(manager->sweep, world->now, mad->reply, mad->length);
	else
		pm_sweep_on_timeout(manager->sweep, world->now, mad->tid);
	if (mad->stray || !mad->reading.mask || mad->tag != tag_of(manager) || world->unjudged)
		return (struct fresh_reading){ 0 };
	if (world->traced)
		trace_reading(manager, mad);
	oracle_on_reading(manager->oracle, mad->node, fresh.number, &mad->reading);
	if (!oracle_judge_port(manager->oracle, manager->db, mad->node, fresh.number, &error))
		world_fail(world, "%s", error.text);
	PM_FOR_EACH_BIT(id, mad->reading.mask & ~model_wide(mad->node))
		if (mad->reading.value[id] > model_register_max(mad->node, id) / 2)
			fresh.half_full |= PM_BIT(id);
	return fresh;
}

static int64_t next_event(const struct manager *manager)
{
	int64_t due_us = model_wire_due(&manager->wire);

	return manager->db ? PM_MIN(due_us, pm_sweep_deadline(manager->sweep)) : due_us;
}

bool world_step(struct world *world, int64_t until_us)
{
	struct manager *first = &world->manager[0];

	for (struct manager *manager = world->manager; manager < world->manager + WORLD_MANAGERS;
	     manager++)
		if (next_event(manager) < next_event(first))
			first = manager;
	if (next_event(first) > until_us) {
		set_time(world, PM_MAX(until_us, world->now.mono_us));
		return false;
	}
	set_time(world, PM_MAX(next_event(first), world->now.mono_us));

	struct model_mad *mad = model_wire_peek(&first->wire, world->now.mono_us);
	struct fresh_reading fresh = { 0 };

	if (mad && first->db && mad->tag >> 16 == first->starts)
		fresh = hand_over(first, mad);
	if (mad)
		model_wire_pop(&first->wire);
	if (first->db)
		run(first, &fresh);
	return true;
}

void world_wait(struct world *world, uint64_t ms)
{
	int64_t until_us = world->now.mono_us + (int64_t)ms * 1000;

	while (world_step(world, until_us))
		;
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
	manager->db = pm_db_create();
	assert(manager->db);
	manager->db->stat[PM_STAT_ENABLED] = true;
	manager->oracle = oracle_create(fabric);
	/* The kernel gives each agent TIDs of its own. */
	manager->sweep = pm_sweep_create(manager->db, &manager->config, &manager->observer,
					 manager->serial + (manager->starts - 1) * 100003);
	assert(manager->sweep);
	pm_sweep_set_pkeys(manager->sweep, fabric->pkeys, PM_ARRAY_SIZE(fabric->pkeys));
	manager_inherit(manager, &manager->file);
	/* A file that says "stopped" would vouch for baselines that we are about to clear. */
	if (manager->file.bytes)
		manager_save(manager);

	manager_look(manager);
}

void manager_stop(struct manager *manager)
{
	trace(manager, "stops");
	manager->sweeping = false;
	manager->began_us = manager->world->now.mono_us;
	manager->db->stat[PM_STAT_ENABLED] = false;
	pm_sweep_stop(manager->sweep);

	while (pm_sweep_outstanding(manager->sweep))
		manager_step(manager);

	manager_save(manager);
	manager_crash(manager);
}

void manager_crash(struct manager *manager)
{
	trace(manager, "is gone");
	pm_sweep_destroy(manager->sweep);
	pm_db_destroy(manager->db);
	oracle_destroy(manager->oracle);
	manager->sweep = NULL;
	manager->db = NULL;
	manager->oracle = NULL;
	manager->sweeping = manager->saved_this_sweep = false;
}

static void carry_on(struct manager *manager)
{
	judge(manager);
	run(manager, &(struct fresh_reading){ 0 });
}

void manager_look(struct manager *manager)
{
	struct pm_topology topology = { 0 };

	model_describe(&manager->world->fabric, &topology);
	require(manager,
		pm_db_apply(manager->db, &topology, manager->config.ignore_cas,
			    manager->world->now.wall_ms),
		"a topology was refused");
	pm_topology_free(&topology);
	carry_on(manager);
}

void manager_begin(struct manager *manager)
{
	trace(manager, "begins a sweep");
	require(manager, pm_sweep_begin(manager->sweep, manager->world->now), "no sweep began");
	manager->sweeping = true;
	manager->began_us = manager->world->now.mono_us;
	run(manager, &(struct fresh_reading){ 0 });
}

void manager_finish(struct manager *manager)
{
	while (manager->sweeping)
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
	struct state_file *file = &manager->file;

	trace(manager, manager->disk_full ? "fails to save" : "saves");
	if (manager->disk_full)
		return;
	judge(manager);
	remove_file(file);

	FILE *out = open_memstream(&file->bytes, &file->size);

	manager->db->stat[PM_STAT_TAKEN_MS] = (uint64_t)manager->world->now.wall_ms;
	require(manager, out && pm_snapshot_write(out, manager->db) && !fclose(out),
		"a save failed");
	file->while_running = manager->db->stat[PM_STAT_ENABLED];
	file->oracle = oracle_save(manager->oracle);
}

void manager_inherit(struct manager *manager, const struct state_file *file)
{
	struct pm_error error;

	if (!file->bytes)
		return;

	FILE *in = fmemopen(file->bytes, file->size, "r");
	struct pm_db *saved = pm_snapshot_read(in, &error);

	fclose(in);
	if (!saved)
		world_fail(manager->world, "a snapshot does not open: %s", error.text);
	trace(manager, "inherits %s", file == &manager->file ? "its own state" : "the other's");
	pm_inherit_settle(manager->db);
	judge(manager);

	uint64_t ours = manager->db->stat[PM_STAT_CLEARED_MS];
	uint64_t theirs = saved->stat[PM_STAT_CLEARED_MS];

	oracle_inherit(manager->oracle, file->oracle, (theirs > ours) - (theirs < ours));
	require(manager, pm_inherit(manager->db, saved, manager->world->now.wall_ms),
		"an inheritance was refused");
	if (file == &manager->file && manager->db->stat[PM_STAT_CLEARS])
		pm_inherit_late(manager->db);
	if (file == &manager->file)
		pm_inherit_settle(manager->db);
	carry_on(manager);
}

void manager_clear_counters(struct manager *manager)
{
	trace(manager, "runs clear_counters");
	/* As the reset will, but the oracle has to see which totals that leaves. */
	pm_inherit_settle(manager->db);
	judge(manager);
	require(manager, pm_db_reset(manager->db, manager->world->now.wall_ms), "no reset");
	oracle_on_reset(manager->oracle);
	carry_on(manager);
}

void manager_forget_absent(struct manager *manager)
{
	trace(manager, "forgets absent nodes");
	pm_db_forget(manager->db, manager->world->now.wall_ms);
	oracle_on_forget(manager->oracle, manager->db);
	carry_on(manager);
}

struct pm_port_view manager_view(struct manager *manager, const struct model_node *node,
				 uint32_t number)
{
	struct pm_db *db = manager->db;
	const struct pm_node *their_node = pm_db_find(db, node->guid);
	const struct pm_port *port = their_node ? pm_node_port(db, their_node, number) : NULL;
	struct pm_port_view view;

	if (!port)
		world_fail(manager->world, "%s[%u] is not in the DB", node->name, number);
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)manager->world->now.wall_ms;
	pm_port_view(&view, db, their_node, port);
	return view;
}

uint64_t manager_figure(struct manager *manager, enum pm_stat_id id)
{
	manager->db->stat[PM_STAT_TAKEN_MS] = (uint64_t)manager->world->now.wall_ms;
	pm_db_count(manager->db);
	return manager->db->stat[id];
}

uint32_t manager_log_lines(struct manager *manager, const char *text)
{
	uint32_t count = 0;

	fflush(manager->log_stream);
	for (const char *at = manager->log; (at = strstr(at, text)); at = strchr(at, '\n'))
		count++;
	return count;
}
