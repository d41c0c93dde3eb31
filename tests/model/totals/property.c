/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Random fabrics, faults and managers' lives, judged by the oracle.
 *
 * Usage: property [SWEEPS [FIRST_SEED]]. A breach names its seed, and "property 1 SEED" replays
 * that run with a trace.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "../world/random.h"
#include "../world/world.h"
#include "osmperfmgr/util/text.h"

#define QUICK_SWEEPS 20000
#define SWEEPS_PER_RUN 100
#define HOT_COUNTERS 6
#define NODES 4

/* Enough for a node's longest rest, a stale redirect and the turn of a port that is down. */
#define SWEEPS_TO_RECOVER 24

struct counter {
	struct model_node *node;
	uint32_t number, id;
};

struct merge {
	int64_t read_ms; /* the port's, when the merge began */
	bool waits, ended_unread;
};

struct run {
	struct merge merges[NODES][UINT8_MAX + 1]; /* by node and port */
	struct world *world;
	struct manager *master, *standby;
	uint64_t random;
	bool calm; /* nothing happens that excuses a mark */
	bool has_standby;
	bool busy;
	bool swapped[NODES];		/* its LID is one that another node has had */
	uint32_t upset_odds, wipe_odds; /* per event */
	struct counter hot[HOT_COUNTERS];
};

static uint64_t totals_seen, totals_marked, watch_requests;

static uint64_t below(struct run *run, uint64_t limit)
{
	return random_below(&run->random, limit);
}

static bool one_in(struct run *run, uint64_t odds)
{
	return random_one_in(&run->random, odds);
}

#define ANY_OF(run, ...) RANDOM_CHOICE(&(run)->random, uint32_t, __VA_ARGS__)

static struct model_node *any_node(struct run *run)
{
	return &run->world->fabric.nodes[below(run, run->world->fabric.node_count)];
}

static struct counter any_counter(struct run *run)
{
	struct counter counter = { .node = any_node(run) };
	uint32_t first = counter.node->first_number;

	counter.number = first + (uint32_t)below(run, counter.node->last_number - first + 1);
	counter.id = (uint32_t)below(run, MODEL_COUNTERS);
	return counter;
}

static struct counter likely_counter(struct run *run)
{
	return one_in(run, 8) ? any_counter(run) : run->hot[below(run, HOT_COUNTERS)];
}

static struct model_node *add_node(struct run *run, const char *name, uint8_t type, uint8_t ports)
{
	uint32_t capabilities = ANY_OF(run, MODEL_NARROW, MODEL_NARROW, MODEL_EXTENDED,
				       MODEL_EXTENDED, MODEL_EXTENDED_NO_UNICAST, MODEL_MODERN,
				       MODEL_EXTENDED_NO_UNICAST | MODEL_WIDE_ERRORS);

	capabilities |= ANY_OF(run, 0, MODEL_XMIT_WAIT);
	capabilities |= ANY_OF(run, 0, MODEL_QP1_DROPPED);
	capabilities |= ANY_OF(run, 0, MODEL_ALL_PORTS, MODEL_ALL_PORTS);

	struct model_node *node = model_add(&run->world->fabric, name, type, ports, capabilities);

	node->first_number = type != PM_NODE_SWITCH || one_in(run, 2);
	/* A request for a LID that has moved reaches its new owner only on the same SL. */
	node->sl = run->world->seed % 3 ? 0 : (uint8_t)below(run, 16);
	node->service_us = ANY_OF(run, 0, 10, 200, 3000);
	node->sum_answer =
		one_in(run, 2) ? MODEL_SUM_SERVED : (uint8_t)below(run, MODEL_SUM_ANSWERS);
	node->quirks = (uint32_t)below(run, MODEL_QUIRKS);
	if (run->calm || !one_in(run, 4))
		node->quirks &= ~(MODEL_CLEARS_ALL | MODEL_WIDE_STICKS);
	return node;
}

static void build_fabric(struct run *run)
{
	struct model_fabric *fabric = &run->world->fabric;
	struct model_node *leaf = add_node(run, "leaf", PM_NODE_SWITCH, 4);
	struct model_node *spine = add_node(run, "spine", PM_NODE_SWITCH, 2);
	struct model_node *host = add_node(run, "host", PM_NODE_CA, 2);

	model_cable(leaf, 1, spine, 1);
	model_cable(leaf, 2, host, 1);
	model_cable(spine, 2, host, 2);
	model_cable(leaf, 3, add_node(run, "router", PM_NODE_ROUTER, 1), 1);
	fabric->pkeys[0] = 0x7fff;
	fabric->pkeys[1] = 0x8001;
	fabric->pkeys[2] = 0xffff;
	fabric->subnet.fault_odds = run->calm ? 0 : ANY_OF(run, 0, 200, 20, 4);
	fabric->subnet.send_us = ANY_OF(run, 0, 0, 100, 4000);
	for (uint32_t i = 0; i < HOT_COUNTERS; i++)
		run->hot[i] = any_counter(run);
}

static void configure(struct run *run, struct manager *manager)
{
	manager->config.period_ms = ANY_OF(run, 100, 1000, 180000);
	manager->config.watch_ms = manager->config.period_ms / ANY_OF(run, 2, 4, 8);
	manager->watches = (run->world->seed / 4) % 4 != 0;
	manager->config.window = ANY_OF(run, 1, 2, 8, 500);
	manager->config.per_node = ANY_OF(run, 1, 4);
	manager->config.mad_retries = ANY_OF(run, 0, 1, 3);
	manager->config.mad_timeout_ms = run->calm ? 200 : ANY_OF(run, 200, 200, 8);
	manager->serial = ANY_OF(run, 0, (1U << 20) - 500, UINT32_MAX - 500);
	manager->check_us = ANY_OF(run, 0, 300, 50000);
	manager->disk_us = ANY_OF(run, 0, 500, 50000, run->calm ? 0 : 3000000);
	if (!run->calm && one_in(run, 8))
		manager->file = NULL;
}

static bool is_polling(const struct manager *manager)
{
	return manager->sweeping || manager->schedule.spot_polling;
}

/* Never so fast that a counter fills, or regrows past its old value before it is read again. */
static uint64_t calm_growth(struct run *run, struct counter counter, uint64_t range)
{
	uint64_t value = model_register(counter.node, counter.number, counter.id);

	if (model_wide(counter.node) & PM_BIT(counter.id))
		return (value + range) & 1 ? range + 1 : range;
	if (is_polling(run->master) || value > range / 2)
		return value + 1 < range / 2 || (value > range / 2 && value < range / 4 * 3);
	return below(run, range / 4 + 1);
}

static void grow(struct run *run)
{
	struct counter counter = likely_counter(run);
	uint32_t bits = model_narrow_bits(counter.id);
	uint64_t range = UINT64_C(1) << (bits ? bits : 40);
	uint64_t events = 1 + below(run, range >> ANY_OF(run, 0, 1, 1, 2, 2, 3, 4));

	if (run->calm)
		events = calm_growth(run, counter, range);
	else if (one_in(run, 4))
		events = 1;
	else if (one_in(run, 16))
		events = range / 4 * 3; /* twice over, it hides a clear */
	model_count(counter.node, counter.number, counter.id, events);
}

/* A LID never goes back, since no check could see one that went and returned between two checks. */
static void swap_lids(struct run *run)
{
	struct model_node *nodes = run->world->fabric.nodes;
	uint64_t a = below(run, NODES), b = below(run, NODES);

	if (a == b || run->swapped[a] || run->swapped[b])
		return;
	run->swapped[a] = run->swapped[b] = true;
	world_swap_lids(run->world, &nodes[a], &nodes[b]);
}

static void reboot(struct model_node *node)
{
	for (uint32_t number = node->first_number; number <= node->last_number; number++)
		model_wipe(node, number, MODEL_COUNTER_SET);
}

static void change_fabric(struct run *run)
{
	struct model_fabric *fabric = &run->world->fabric;
	struct counter counter = likely_counter(run);
	struct model_node *node = counter.node;

	switch (below(run, run->calm ? 4 : 12)) {
	case 0:
		node->absent = one_in(run, 3);
		break;
	case 1:
		node->ports[counter.number].unplugged = one_in(run, 3);
		break;
	case 2:
		model_renumber(fabric, node);
		run->swapped[node - fabric->nodes] = false;
		break;
	case 3:
		model_cable(&fabric->nodes[0], (uint8_t)ANY_OF(run, 3, 4), &fabric->nodes[3], 1);
		break;
	case 4:
		node->silent = one_in(run, 3);
		break;
	case 5:
		node->unclearable = one_in(run, 3) ? PM_BIT(counter.id) : 0;
		break;
	case 6:
		node->ports[counter.number].mute = one_in(run, 3);
		break;
	case 7:
	case 8:
		swap_lids(run);
		break;
	case 9:
		reboot(node);
		break;
	case 10:
		model_wire_share(&run->master->wire, ANY_OF(run, 20, 128, 1000),
				 run->world->now.mono_us);
		break;
	default:
		node->redirect.qp = 0;
		if (one_in(run, 2))
			model_redirect(fabric, node, (uint16_t)ANY_OF(run, 1, 2));
	}
	if (run->calm || one_in(run, 2))
		manager_look(run->master);
}

static void end_manager(struct run *run, struct manager *manager)
{
	if (run->calm || one_in(run, 2))
		manager_stop(manager);
	else
		manager_crash(manager);
}

static void set_role(struct run *run, struct manager *manager, bool is_master)
{
	manager->is_master = is_master;
	manager->config.clears = run->calm || !one_in(run, 8) ?
					 PM_CLEARS_MASTER :
					 ANY_OF(run, PM_CLEARS_ALWAYS, PM_CLEARS_NEVER);
	*(is_master ? &run->master : &run->standby) = manager;
}

/* The old master comes back as the standby, or has merely been outranked. */
static void fail_over(struct run *run)
{
	struct manager *old = run->master, *next = run->standby;
	bool dies = run->calm || one_in(run, 2);

	if (dies)
		end_manager(run, old);
	set_role(run, old, false);
	set_role(run, next, true);
	if (!dies)
		manager_look(old);
	manager_look(next);
	if (dies)
		manager_start(old);
}

static void step_clock(struct run *run)
{
	int64_t step_ms = run->world->clock_step_ms;

	world_step_clock(run->world, step_ms	    ? -step_ms / 1000 :
				     one_in(run, 2) ? 2 * 86400 :
						      -3600);
}

static void change_manager(struct run *run)
{
	bool either = run->has_standby && !run->calm;
	struct manager *manager = either && one_in(run, 3) ? run->standby : run->master;

	switch (below(run, 14)) {
	case 0:
		manager_clear_counters(manager);
		if (either && one_in(run, 2))
			manager_clear_counters(manager == run->master ? run->standby : run->master);
		break;
	case 1:
		if (!run->calm)
			manager_forget_absent(manager);
		break;
	case 2:
		manager->disk_full = !run->calm && one_in(run, 4);
		break;
	case 3:
		manager->own_file.out_of_reach = !run->calm && one_in(run, 3);
		break;
	case 4:
		step_clock(run);
		break;
	case 5:
	case 6:
	case 7:
		pm_saving_save_soon(&manager->saving, run->world->now.mono_us);
		break;
	case 8:
	case 9:
	case 10:
		end_manager(run, manager);
		manager_start(manager);
		break;
	default:
		if (run->has_standby)
			fail_over(run);
	}
}

static void meddle(struct run *run)
{
	if (one_in(run, 6))
		grow(run);
	if (one_in(run, run->wipe_odds)) {
		struct counter counter = likely_counter(run);

		model_wipe(counter.node, counter.number,
			   one_in(run, 4) ? MODEL_COUNTER_SET : PM_BIT(counter.id));
	}
	/* Under way, a change can cost a clear, which excuses a mark. */
	if (one_in(run, run->upset_odds) && !(run->calm && is_polling(run->master)))
		change_fabric(run);
	if (one_in(run, run->upset_odds))
		change_manager(run);
}

static void begin_if_idle(struct manager *manager)
{
	if (manager->sweeping)
		return;
	manager_look(manager);
	if (!manager->sweeping)
		manager_begin(manager);
}

/* A little on every port, so that a reset shows. */
static void carry_traffic(struct run *run)
{
	struct model_fabric *fabric = &run->world->fabric;

	for (struct model_node *node = fabric->nodes; node != fabric->nodes + NODES; node++)
		for (uint32_t number = node->first_number; number <= node->last_number; number++)
			model_count(node, number, PM_RCV_DATA, below(run, 100));
}

/* A merge with no reading of a port keeps the larger total, even if only that one is marked. */
static void note_unread_merges(struct run *run)
{
	const struct model_fabric *fabric = &run->world->fabric;
	const struct pm_db *db = run->master->db;

	for (const struct model_node *node = fabric->nodes; node != fabric->nodes + NODES; node++) {
		const struct pm_node *known = pm_db_find(db, node->guid);

		for (uint32_t number = node->first_number; known && number <= node->last_number;
		     number++) {
			const struct pm_port *port = pm_node_port(db, known, number);
			struct merge *merge = &run->merges[node - fabric->nodes][number];

			if (!port)
				continue;
			merge->ended_unread |= merge->waits && !(port->flags & PM_PORT_INHERITED) &&
					       port->read_ms == merge->read_ms;
			if (!merge->waits)
				merge->read_ms = port->read_ms;
			merge->waits = port->flags & PM_PORT_INHERITED;
		}
	}
}

/* Some are still under way when the next sweep falls due. */
static void play_spot_poll(struct run *run)
{
	struct manager *manager =
		run->has_standby && !run->calm && one_in(run, 3) ? run->standby : run->master;
	struct counter counter = likely_counter(run);

	if (!manager_begin_spot(manager, counter.node, counter.number))
		return;
	while (manager->db && manager->schedule.spot_polling && (run->calm || !one_in(run, 20))) {
		manager_step(manager);
		if (!run->calm)
			meddle(run);
	}
}

/* The rest of a period, in which anything may happen between two of the watch's requests. */
static void play_watch(struct run *run)
{
	int64_t until_us = run->world->now.mono_us + (int64_t)run->master->config.period_ms * 1000;

	while (world_step(run->world, until_us))
		if (run->master->watches && !run->calm)
			meddle(run);
}

static void play_sweep(struct run *run)
{
	for (uint64_t i = below(run, 24); i; i--)
		meddle(run);
	while (one_in(run, 3))
		play_spot_poll(run);
	play_watch(run);
	if (run->busy)
		carry_traffic(run);
	begin_if_idle(run->master);
	while (run->master->sweeping) {
		if (run->has_standby && !run->calm && one_in(run, 60))
			begin_if_idle(run->standby);
		if (run->calm)
			note_unread_merges(run);
		manager_step(run->master);
		meddle(run);
	}
	if (run->calm)
		note_unread_merges(run);
	if (run->has_standby && run->calm && !run->master->db->inherited && one_in(run, 2))
		manager_sweep(run->standby);
}

static bool is_current(struct manager *manager)
{
	const struct model_fabric *fabric = &manager->world->fabric;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct model_node *node = &fabric->nodes[i];

		for (uint32_t number = node->first_number; number <= node->last_number; number++)
			if (!oracle_is_current(manager->oracle, node, number) ||
			    manager_view(manager, node, number).stale)
				return false;
	}
	return true;
}

/* Totals that merely stopped would satisfy the oracle. */
static void check_recovery(struct run *run)
{
	struct model_fabric *fabric = &run->world->fabric;

	fabric->subnet.fault_odds = 0;
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		fabric->nodes[i].absent = fabric->nodes[i].silent = false;
		fabric->nodes[i].service_us = 0;
	}
	for (uint32_t i = 0; i < fabric->port_count; i++)
		fabric->ports[i].unplugged = fabric->ports[i].mute = false;
	for (uint32_t sweeps = 0; !sweeps || !is_current(run->master); sweeps++) {
		if (sweeps == SWEEPS_TO_RECOVER)
			world_fail(run->world, "a healthy fabric is not read");
		world_wait(run->world, 1000);
		manager_sweep(run->master);
	}
}

static void check_marks(struct run *run)
{
	const struct model_fabric *fabric = &run->world->fabric;

	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct model_node *node = &fabric->nodes[i];

		for (uint32_t number = node->first_number; number <= node->last_number; number++) {
			struct pm_port_view view = manager_view(run->master, node, number);

			if (run->calm && view.lower_bound && !run->merges[i][number].ended_unread)
				world_fail(run->world, "%s[%u] %s is marked with no cause",
					   node->name, number,
					   pm_counters[__builtin_ctz(view.lower_bound)].name);
			for (uint32_t id = 0; id < MODEL_COUNTERS; id++) {
				totals_seen += view.total[id] != 0;
				totals_marked += view.total[id] && view.lower_bound & PM_BIT(id);
			}
		}
	}
}

/* A pair inherits from each other or, by mistake, shares one file. */
static void start_managers(struct run *run)
{
	struct manager *managers = run->world->manager;
	bool shared = !run->calm && one_in(run, 8);

	for (uint32_t i = 0; i < WORLD_MANAGERS; i++) {
		set_role(run, &managers[i], i == 0);
		configure(run, &managers[i]);
		if (shared)
			managers[i].file = &managers[0].own_file;
		else if (run->has_standby)
			managers[i].inherits = &managers[!i].own_file;
	}
	manager_start(run->master);
	if (run->has_standby)
		manager_start(run->standby);
}

/* Returns the number of sweeps. */
static uint64_t play(uint64_t seed, bool traced)
{
	struct run run = { .world = world_create(seed), .random = ~seed, .calm = seed % 4 == 0 };
	struct world *world = run.world;

	world->traced = traced;
	run.has_standby = one_in(&run, 2);
	run.upset_odds = ANY_OF(&run, 0, 1000, 200, 50);
	run.wipe_odds = run.calm ? 0 : ANY_OF(&run, 0, 0, 2000, 100);
	build_fabric(&run);
	run.busy = one_in(&run, 2);
	start_managers(&run);
	for (uint32_t i = 0; i < SWEEPS_PER_RUN; i++)
		play_sweep(&run);
	check_recovery(&run);
	check_marks(&run);
	if (run.calm &&
	    run.master->wire.tally.timeouts < manager_figure(run.master, PM_STAT_TIMEOUTS))
		world_fail(world, "a request was given up while it waited in the send queue");

	uint64_t sweeps = world->sweeps;

	watch_requests += manager_figure(run.master, PM_STAT_WATCH_MADS);
	world_destroy(world);
	return sweeps;
}

int main(int argc, char **argv)
{
	uint64_t wanted = QUICK_SWEEPS, first_seed = 1, sweeps = 0, runs = 0;

	if (argc > 3 || (argc > 1 && !pm_parse_number(argv[1], &wanted)) ||
	    (argc > 2 && !pm_parse_number(argv[2], &first_seed))) {
		fprintf(stderr, "usage: %s [SWEEPS [FIRST_SEED]]\n", argv[0]);
		return 2;
	}
	while (sweeps < wanted)
		sweeps += play(first_seed + runs++, wanted == 1);
	printf("%" PRIu64 " sweeps in %" PRIu64 " runs, no breach; %" PRIu64 " of %" PRIu64
	       " final totals were marked; %" PRIu64 " requests between sweeps\n",
	       sweeps, runs, totals_marked, totals_seen, watch_requests);
	return 0;
}
