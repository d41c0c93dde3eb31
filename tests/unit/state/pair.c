/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A failover pair under random commands, errors, lost hosts, restarts and failovers. Whichever
 * manager is master must hold just what the operator has said to either.
 */
#include "../suite.h"

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/state/clear_counters.h"
#include "osmperfmgr/state/inherit.h"

#define SEEDS 300
#define STEPS 60
#define HOSTS 3
#define MINUTE_MS 60000
#define EVER INT64_MAX

static const uint8_t alerts[] = { PM_ALERT_FLAPS, PM_ALERT_DEGRADED, PM_EVERY_ALERT };

/* Of the cable to a host. Errors are at the leaf's end. */
struct truth {
	uint64_t hardware, at_clear;
	int64_t silent_until_ms[2][PM_ARRAY_SIZE(alerts)]; /* as a cable, and as a node */
	bool forgotten;
};

struct pair {
	uint64_t seed;
	struct tree tree;
	struct pm_db *master, *standby;
	struct truth cable[HOSTS + 1];
};

static int64_t now_ms(const struct pair *pair)
{
	return (int64_t)pair->master->stat[PM_STAT_TAKEN_MS];
}

static void sweep(const struct pair *pair, struct pm_db *db)
{
	fixture_advance(db, pair->tree);
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			struct pm_sample sample = { .counters = PM_STANDARD_SET,
						    .wide = PM_DATA_SET };
			struct pm_reading_context occasion = { (int64_t)db->stat[PM_STAT_TAKEN_MS],
							       false };
			struct pm_growth growth;

			if (node->flags & PM_NODE_ABSENT)
				continue;
			if (node->type == PM_NODE_SWITCH)
				sample.value[PM_SYMBOL_ERR] =
					pair->cable[pm_port_number(db, node, port)].hardware;
			if (!pm_ledger_book(db, port, &sample, occasion, &growth))
				ck_abort_msg("out of memory");
			if (port->flags & PM_PORT_INHERITED)
				pm_inherit_sample(db, node, port, &sample, occasion);
			port->read_ms = occasion.wall_ms;
			port->flags &= ~PM_PORT_DUE;
		}
	}
	pm_inherit_settle(db);
}

static void restart(struct pm_db **db)
{
	struct pm_db *saved = saved_copy(*db);

	pm_db_destroy(*db);
	*db = pm_db_create();
	memcpy((*db)->stat, saved->stat, sizeof(saved->stat));
	(*db)->stat[PM_STAT_CLEARED_MS] = (*db)->stat[PM_STAT_CLEAR_ID] = 0;
	ck_assert(pm_inherit(*db, saved, (int64_t)saved->stat[PM_STAT_TAKEN_MS], false));
}

static void fail_over(struct pair *pair)
{
	struct pm_db *old = pair->master;

	ck_assert(pm_inherit(pair->standby, saved_copy(old), now_ms(pair), false));
	pair->master = pair->standby;
	pair->standby = old;
}

static void clear(struct pair *pair, uint32_t host, const uint8_t *chosen)
{
	bool all = random_one_in(&pair->seed, 4);

	ck_assert(all ? pm_db_reset(pair->master, now_ms(pair)) :
			pm_db_reset_ports(pair->master, chosen, now_ms(pair)));
	for (uint32_t each = 1; each <= HOSTS; each++)
		if (all || each == host)
			pair->cable[each].at_clear = pair->cable[each].hardware;
}

static void silence(struct pair *pair, struct truth *truth, const uint8_t *chosen, bool of_node)
{
	uint64_t kind = random_below(&pair->seed, PM_ARRAY_SIZE(alerts));
	int64_t minutes = (int64_t)random_below(&pair->seed, 20);
	struct pm_silence silence = { .until_ms = minutes ? now_ms(pair) + minutes * MINUTE_MS : 0,
				      .alert = alerts[kind],
				      .reason = "being reinstalled" };
	struct pm_error error;

	ck_assert(pm_silence_set(pair->master, chosen, &silence, now_ms(pair), &error));
	truth->silent_until_ms[of_node][kind] = minutes ? silence.until_ms : EVER;
}

static void unsilence(struct pair *pair, struct truth *truth, const uint8_t *chosen)
{
	uint64_t kind = random_below(&pair->seed, PM_ARRAY_SIZE(alerts));

	pm_silence_lift(pair->master, chosen, alerts[kind], now_ms(pair));
	for (uint32_t each = 0; each < PM_ARRAY_SIZE(alerts); each++)
		if (each == kind || alerts[kind] == PM_EVERY_ALERT)
			truth->silent_until_ms[0][each] = truth->silent_until_ms[1][each] = 0;
}

static void forget(struct pair *pair, uint32_t host)
{
	struct pm_error error;
	bool *chosen = pm_select_cables(pair->master, pm_short_text("leaf1:%u", host).text, &error);
	bool missing = pair->tree.missing_host == host;
	struct pm_forgotten gone =
		pm_forget(pair->master, chosen, (struct pm_time){ .wall_ms = now_ms(pair) },
			  &(struct pm_observer){ .event = fixture_ignore_event });

	ck_assert_uint_eq(gone.cables, missing && !pair->cable[host].forgotten);
	pair->cable[host].forgotten = missing;
	free(chosen);
}

static void command(struct pair *pair, uint32_t host)
{
	struct truth *truth = &pair->cable[host];
	uint64_t kind = random_below(&pair->seed, 4), naming = random_below(&pair->seed, 3);
	const struct pm_short_text names[] = { pm_short_text("leaf1:%u", host),
					       pm_short_text("host%u:1", host),
					       pm_short_text("host%u", host) };
	uint8_t *chosen = choose(pair->master, names[naming].text);

	if (kind == 0 || truth->forgotten)
		forget(pair, host);
	else if (kind == 1)
		clear(pair, host, chosen);
	else if (kind == 2)
		silence(pair, truth, chosen, naming == 2);
	else
		unsilence(pair, truth, chosen);
	free(chosen);
}

static void step(struct pair *pair)
{
	uint32_t host = 1 + (uint32_t)random_below(&pair->seed, HOSTS);

	switch (random_below(&pair->seed, 10)) {
	case 0:
		restart(&pair->standby);
		break;
	case 1:
		/* On becoming master again it reads the other's file, which knows less. */
		restart(&pair->master);
		ck_assert(pm_inherit(pair->master, saved_copy(pair->standby), now_ms(pair), false));
		break;
	case 2:
		fail_over(pair);
		break;
	case 3:
		pair->cable[pair->tree.missing_host].forgotten = false;
		pair->tree.missing_host = pair->tree.missing_host ? 0 : host;
		break;
	default:
		command(pair, host);
	}
	pair->cable[host].hardware += random_below(&pair->seed, 50);
	sweep(pair, pair->master);
	sweep(pair, pair->standby);
}

static bool is_silent(const struct pair *pair, const struct truth *truth, uint32_t kind)
{
	for (uint32_t of_node = 0; of_node < 2; of_node++)
		if (PM_MAX(truth->silent_until_ms[of_node][kind],
			   truth->silent_until_ms[of_node][PM_ARRAY_SIZE(alerts) - 1]) >
		    now_ms(pair))
			return true;
	return false;
}

/* What the master has wrong about the cable, or NULL. */
static const char *mistake(const struct pair *pair, uint32_t host)
{
	const struct truth *truth = &pair->cable[host];
	const struct pm_db *db = pair->master;
	const struct pm_port *port = fixture_port(db, "leaf1", (uint8_t)host);
	struct pm_port_view view;

	pm_port_view(&view, db, db->nodes, port);
	if (view.total[PM_SYMBOL_ERR] != truth->hardware - truth->at_clear || view.lower_bound)
		return "its total";
	if (truth->forgotten != !view.peer_node)
		return "whether it is expected";
	for (uint32_t kind = 0; !truth->forgotten && alerts[kind] != PM_EVERY_ALERT; kind++)
		if (pm_silenced_at(db, db->nodes, port, alerts[kind], now_ms(pair)) !=
		    is_silent(pair, truth, kind))
			return "its silence";
	return NULL;
}

START_TEST(commands_outlive_restarts_and_failovers)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct pair pair = { .seed = seed, .tree = { .leaves = 1, .hosts = HOSTS } };

		pair.master = fixture_create(pair.tree);
		pair.standby = fixture_create(pair.tree);
		for (uint32_t count = 0; count < STEPS * HOSTS; count++) {
			if (count % HOSTS == 0)
				step(&pair);

			const char *wrong = mistake(&pair, 1 + count % HOSTS);

			if (wrong)
				ck_abort_msg("seed %" PRIu64 ", step %u, host%u: %s", seed,
					     count / HOSTS, 1 + count % HOSTS, wrong);
		}
		pm_db_destroy(pair.master);
		pm_db_destroy(pair.standby);
	}
}
END_TEST

void add_pair_tests(TCase *tests)
{
	tcase_add_test(tests, commands_outlive_restarts_and_failovers);
}
