/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The counts of any span against the truth, with the manager's own ledger and inheritance. */
#include <inttypes.h>

#include "../../../model/world/random.h"
#include "osmperfmgr/state/clear_counters.h"
#include "osmperfmgr/state/inherit.h"
#include "suite.h"

#define SEEDS 40
#define STEPS 120
#define QUESTIONS 25
#define PORTS 12
#define COUNTERS 2
#define HALF_FULL 32768

static const uint8_t counters[COUNTERS] = { PM_SYMBOL_ERR, PM_XMIT_DISCARDS };

struct tally {
	uint64_t of[PORTS][COUNTERS];
};

struct world {
	uint64_t random;
	struct tally hardware, happened;
	struct pm_db *to_inherit; /* a state file that the manager has yet to get */
	bool recording;
	/* At each sample: all that had happened, and the manager's totals. */
	int64_t time_ms[STEPS + 1];
	struct tally truth[STEPS + 1], totals[STEPS + 1];
	uint32_t samples, short_samples;
};

static void read_port(struct world *world, struct pm_node *node, struct pm_port *port)
{
	uint64_t *hardware = world->hardware.of[port - fabric->ports];
	struct pm_reading_context occasion = { .wall_ms = now_ms() };
	struct pm_sample sample = { .counters = PM_ERROR_SET };
	struct pm_growth growth;

	for (uint32_t i = 0; i < COUNTERS; i++)
		sample.value[counters[i]] = hardware[i];
	ck_assert(pm_ledger_book(fabric, port, &sample, occasion, &growth));
	if (port->flags & PM_PORT_INHERITED)
		pm_inherit_sample(fabric, node, port, &sample, occasion);
	PM_FOR_EACH_BIT(id, port->flags & PM_PORT_WATCHED ? growth.counters : 0)
		pm_recent_add(port, (uint8_t)id, growth.amount[id], now_ms(), HOUR_MS);
	port->flags |= PM_PORT_WATCHED;
	pm_recent_expire(port, now_ms(), HOUR_MS);
}

static bool clear_hardware(struct world *world, struct pm_port *port)
{
	uint64_t *hardware = world->hardware.of[port - fabric->ports];
	bool cleared = false;

	for (uint32_t i = 0; i < COUNTERS; i++) {
		if (hardware[i] < HALF_FULL)
			continue;
		hardware[i] = 0;
		cleared =
			pm_cells_include(&port->cells, PM_CELL_CLEAR_SENT, 0, PM_BIT(counters[i]));
	}
	return cleared;
}

static void sweep(struct world *world)
{
	fixture_advance(fabric, TREE);
	PM_FOR_EACH_NODE(node, fabric)
		PM_FOR_EACH_PORT(port, fabric, node)
			read_port(world, node, port);
	pm_inherit_settle(fabric);
	/* Until it has inherited, a clear could lose the other's counts for good. */
	PM_FOR_EACH_NODE(node, fabric)
		PM_FOR_EACH_PORT(port, fabric, node)
			if (!world->to_inherit && clear_hardware(world, port))
				read_port(world, node, port);
}

static void count_errors(struct world *world)
{
	for (uint32_t burst = (uint32_t)random_below(&world->random, 6); burst; burst--) {
		uint64_t port = random_below(&world->random, PORTS);
		uint64_t counter = random_below(&world->random, COUNTERS);
		uint64_t count =
			1 + random_below(&world->random,
					 RANDOM_CHOICE(&world->random, uint64_t, 3, 300, 20000));

		count = PM_MIN(count, UINT16_MAX - 1 - world->hardware.of[port][counter]);
		world->hardware.of[port][counter] += count;
		world->happened.of[port][counter] += count;
	}
}

/* Returns the old manager's state. */
static struct pm_db *replace_manager(uint64_t guid)
{
	struct pm_db *saved = fabric;

	fabric = pm_db_create();
	memcpy(fabric->stat, saved->stat, sizeof(fabric->stat));
	fabric->stat[PM_STAT_SWEEPS] = fabric->stat[PM_STAT_CLEARED_MS] = 0;
	fabric->stat[PM_STAT_CLEAR_ID] = 0;
	fabric->stat[PM_STAT_PORT_GUID] = guid;
	for (uint32_t i = 0; i < saved->port_count; i++)
		saved->ports[i].flags &= PM_PORT_SAVED_FLAGS;
	recorder.interrupted = true;
	return saved;
}

static void inherit(struct world *world)
{
	ck_assert(pm_inherit(fabric, world->to_inherit, now_ms(), false));
	world->to_inherit = NULL;
}

static void disturb(struct world *world)
{
	uint64_t guid = fabric->stat[PM_STAT_PORT_GUID];
	uint8_t chosen[PORTS] = { 0 };

	switch (random_below(&world->random, world->to_inherit ? 4 : 40)) {
	case 0: /* the recorder is killed, or comes back */
		world->recording = !world->recording;
		reopen(USUAL_LIMITS);
		break;
	case 1:
		if (world->to_inherit)
			inherit(world);
		break;
	case 4: /* a restart */
		world->to_inherit = replace_manager(guid);
		inherit(world);
		break;
	case 5: /* a failover to a manager that gets the other's file late */
		world->to_inherit = replace_manager(guid ^ 1);
		break;
	case 6: /* a restart that has lost its file */
		pm_db_destroy(replace_manager(guid));
		break;
	case 7:
		ck_assert(pm_db_reset(fabric, now_ms() + 1000));
		break;
	case 8:
		chosen[random_below(&world->random, PORTS)] = 1;
		ck_assert(pm_db_reset_ports(fabric, chosen, now_ms() + 1000));
		break;
	case 9:
	case 10:
		reopen(USUAL_LIMITS);
		world->recording = true;
		break;
	default:
		break;
	}
}

static void tally_of(struct tally *totals, struct tally *recent, const struct pm_db *db)
{
	struct pm_port_view view;

	ck_assert_msg(db, "%s", notes);
	ck_assert_uint_eq(db->port_count, PORTS);
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			pm_port_view(&view, db, node, port);
			for (uint32_t i = 0; i < COUNTERS; i++) {
				totals->of[port - db->ports][i] = view.total[counters[i]];
				recent->of[port - db->ports][i] = view.recent[counters[i]];
			}
		}
	}
}

static void take_sample(struct world *world)
{
	record();
	world->time_ms[world->samples] = now_ms();
	world->truth[world->samples] = world->happened;
	tally_of(&world->totals[world->samples++], &(struct tally){ 0 }, fabric);
	world->short_samples += (recorder.last.flags & SAMPLE_INCOMPLETE) != 0;
}

static void check_span(const struct world *world, uint32_t before, uint32_t last, int seed)
{
	struct tally totals, recent;
	const struct pm_db *db = ask(world->time_ms[before], world->time_ms[last] + 1);

	tally_of(&totals, &recent, db);
	ck_assert_mem_eq(&totals, &world->totals[last], sizeof(totals));
	for (uint32_t port = 0; port < PORTS; port++) {
		for (uint32_t i = 0; i < COUNTERS; i++) {
			uint64_t truth =
				world->truth[last].of[port][i] - world->truth[before].of[port][i];
			uint64_t found = recent.of[port][i];

			if (found != truth && !(found < truth && coverage.short_counts &&
						db->ports[port].flags & SPAN_PORT_SHORT))
				ck_abort_msg("seed %d, samples %u to %u, port %u: %" PRIu64
					     " and not %" PRIu64,
					     seed, before + 1, last, port, found, truth);
		}
	}
}

START_TEST(the_counts_of_any_span_are_the_truth_or_are_said_to_fall_short)
{
	static struct world world;

	world = (struct world){ .random = (uint64_t)_i, .recording = true };
	sweep(&world);
	take_sample(&world);
	for (uint32_t step = 0; step < STEPS; step++) {
		disturb(&world);
		count_errors(&world);
		sweep(&world);
		if (world.recording)
			take_sample(&world);
	}
	pm_db_destroy(world.to_inherit);
	/* Saying so of every sample would pass too. */
	ck_assert_uint_le(world.short_samples, 3 + world.samples / 5);
	for (uint32_t last = 1; last < world.samples; last++)
		check_span(&world, last - 1, last, _i);
	for (uint32_t i = 0; i < QUESTIONS && world.samples > 1; i++) {
		uint32_t last = 1 + (uint32_t)random_below(&world.random, world.samples - 1);

		check_span(&world, (uint32_t)random_below(&world.random, last), last, _i);
	}
}
END_TEST

static uint64_t errors_since(int64_t since_ms)
{
	return view_of(ask(since_ms, now_ms()), "leaf1", 1).recent[PM_SYMBOL_ERR];
}

static void count(uint64_t errors)
{
	fixture_advance(fabric, TREE);
	fixture_add_recent(fabric, fixture_port(fabric, "leaf1", 1), PM_SYMBOL_ERR, errors);
}

START_TEST(what_the_first_sample_holds_has_no_time)
{
	count(700);
	record();
	count(5);
	record();
	ck_assert_uint_eq(errors_since(0), 5);
	ck_assert_uint_eq(view_of(ask(0, now_ms()), "leaf1", 1).total[PM_SYMBOL_ERR], 705);
}
END_TEST

START_TEST(a_clear_between_two_recorded_sweeps_loses_nothing)
{
	record();
	count(700);
	record();
	ck_assert(pm_db_reset(fabric, now_ms() + 1));
	count(900);
	record();
	ck_assert_uint_eq(errors_since(0), 1600);
	ck_assert_str_eq(notes, "");
}
END_TEST

START_TEST(a_clear_after_a_sweep_that_was_not_recorded_is_told_of)
{
	record();
	count(700);
	ck_assert(pm_db_reset(fabric, now_ms() + 1));
	count(9);
	record();
	ck_assert_uint_eq(errors_since(0), 9);
	assert_noted("may be missing");
}
END_TEST

START_TEST(a_restart_that_reaches_the_next_sweeps_number_hides_no_clear)
{
	record();

	struct pm_db *saved = replace_manager(0);

	ck_assert(pm_inherit(fabric, saved, now_ms(), false));
	count(700);
	ck_assert(pm_db_reset(fabric, now_ms() + 1));
	count(9);
	record();
	ck_assert_uint_eq(errors_since(0), 9);
	assert_noted("may be missing");
}
END_TEST

START_TEST(totals_that_are_inherited_from_before_the_record_are_not_new)
{
	count(60000);

	struct pm_db *saved = replace_manager(1);

	fabric->stat[PM_STAT_TAKEN_MS] += HOUR_MS;
	record_minutes(1);
	ck_assert(pm_inherit(fabric, saved, now_ms(), false));
	pm_inherit_settle(fabric);
	record_minutes(1);
	ck_assert_uint_eq(view_of(ask(0, now_ms()), "leaf1", 1).total[PM_SYMBOL_ERR], 60000);
	ck_assert_uint_eq(errors_since(0), 0);
}
END_TEST

void add_count_tests(TCase *tests)
{
	const char *seeds = getenv("OSMPERFMGR_SEEDS");

	tcase_add_loop_test(tests, the_counts_of_any_span_are_the_truth_or_are_said_to_fall_short,
			    0, seeds ? (int)strtol(seeds, NULL, 10) : SEEDS);
	tcase_add_test(tests, what_the_first_sample_holds_has_no_time);
	tcase_add_test(tests, a_clear_between_two_recorded_sweeps_loses_nothing);
	tcase_add_test(tests, a_clear_after_a_sweep_that_was_not_recorded_is_told_of);
	tcase_add_test(tests, a_restart_that_reaches_the_next_sweeps_number_hides_no_clear);
	tcase_add_test(tests, totals_that_are_inherited_from_before_the_record_are_not_new);
}
