/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* --paths on random fabrics, against the distances between all pairs. */
#include "../../../../cli/routes/shortest.h"

#include "../../../model/world/random.h"
#include "suite.h"

#define SWITCHES 9
#define NODES (SWITCHES + 7)
#define PORTS 6
#define NO_PATH 1000

static void cable(struct pm_db *db, uint64_t *random, uint32_t a, uint32_t b)
{
	uint8_t numbers[2] = { (uint8_t)random_below(random, PORTS),
			       (uint8_t)random_below(random, PORTS) };
	struct pm_port *near = &db->ports[a * PORTS + numbers[0]];
	struct pm_port *far = &db->ports[b * PORTS + numbers[1]];
	uint16_t flags = random_one_in(random, 8) ? 0 : PM_PORT_LINKED;

	if (near == far || near->peer != PM_NO_NODE || far->peer != PM_NO_NODE)
		return;
	*near = (struct pm_port){ .peer = b, .peer_number = numbers[1], .flags = flags };
	*far = (struct pm_port){ .peer = a, .peer_number = numbers[0], .flags = flags };
}

/* The first nodes are the switches. A host may have several cables. */
static struct pm_db *random_fabric(uint64_t *random)
{
	struct pm_db *db = pm_db_allocate(NODES, NODES * PORTS, 1);

	for (uint32_t i = 0; i < NODES; i++)
		db->nodes[i] =
			(struct pm_node){ .guid = i + 1,
					  .ports = i * PORTS,
					  .last_number = PORTS - 1,
					  .type = i < SWITCHES ? PM_NODE_SWITCH : PM_NODE_CA };
	for (uint32_t i = 0; i < db->port_count; i++)
		db->ports[i].peer = PM_NO_NODE;
	for (uint32_t i = 0; i < 45; i++)
		cable(db, random, (uint32_t)random_below(random, SWITCHES),
		      (uint32_t)random_below(random, NODES));
	return db;
}

static bool joins_switches(const struct pm_db *db, uint32_t port, bool also_down)
{
	return db->ports[port].peer < SWITCHES && (also_down || db->ports[port].flags);
}

static void expect(bool *expected, const struct pm_db *db, pm_set leaves, bool also_down)
{
	uint32_t hops[SWITCHES][SWITCHES];

	for (uint32_t a = 0; a < SWITCHES; a++)
		for (uint32_t b = 0; b < SWITCHES; b++)
			hops[a][b] = a == b ? 0 : NO_PATH;
	for (uint32_t port = 0; port < SWITCHES * PORTS; port++)
		if (joins_switches(db, port, also_down) && db->ports[port].peer != port / PORTS)
			hops[port / PORTS][db->ports[port].peer] = 1;
	for (uint32_t via = 0; via < SWITCHES; via++)
		for (uint32_t a = 0; a < SWITCHES; a++)
			for (uint32_t b = 0; b < SWITCHES; b++)
				hops[a][b] = PM_MIN(hops[a][b], hops[a][via] + hops[via][b]);
	for (uint32_t port = 0; port < SWITCHES * PORTS; port++)
		PM_FOR_EACH_BIT(a, joins_switches(db, port, also_down) ? leaves : 0)
			PM_FOR_EACH_BIT(b, leaves)
				expected[port] |=
					hops[a][port / PORTS] + 1 + hops[db->ports[port].peer][b] ==
					hops[a][b];
}

START_TEST(paths_are_all_the_shortest_ones_as_they_are_and_as_they_should_be)
{
	uint64_t random = 1, added = 0;

	for (uint32_t round = 0; round < 500; round++) {
		bool expected[NODES * PORTS] = { false };
		uint8_t use[NODES * PORTS] = { USE_NONE };
		uint32_t party_at[NODES] = { NO_PARTY };
		struct pm_db *db = random_fabric(&random);
		pm_set leaves = 0;

		for (uint32_t i = SWITCHES * PORTS; i < db->port_count; i++) {
			if (db->ports[i].peer == PM_NO_NODE || !random_one_in(&random, 4))
				continue;
			party_at[db->ports[i].peer] = MANY_PARTIES;
			leaves |= PM_BIT(db->ports[i].peer);
		}
		expect(expected, db, leaves, true);
		expect(expected, db, leaves, false);
		added += memchr(expected, true, sizeof(expected)) != NULL;
		ck_assert(shortest_paths_use(db, party_at, use));
		for (uint32_t i = 0; i < db->port_count; i++)
			ck_assert(use[i] == (expected[i] ? USE_POSSIBLE : USE_NONE));
		pm_db_destroy(db);
	}
	ck_assert_uint_gt(added, 250);
}
END_TEST

void add_path_tests(TCase *tests)
{
	tcase_add_test(tests, paths_are_all_the_shortest_ones_as_they_are_and_as_they_should_be);
}
