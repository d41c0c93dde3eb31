/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* property [SEEDS]: discovers random subnets into a DB, under losses, cuts and nonsense. */
#include <stdlib.h>
#include <string.h>

#include "../../model/world/random.h"
#include "osmperfmgr/db/db.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/alerts.h"
#include "subnet.h"

#define WALL_MS INT64_C(1800000000000)

enum outcome { FAILED, PARTIAL, WHOLE };

static enum outcome discover(struct subnet *subnet, struct pm_db *db)
{
	struct pm_topology topology = { 0 };
	enum outcome outcome = FAILED;

	subnet_survey(subnet);
	if (subnet_discover(subnet, &topology) == PM_DISCOVERY_DONE) {
		outcome = topology.losses.guid ? PARTIAL : WHOLE;
		REQUIRE(subnet, pm_db_apply(db, &topology, false, WALL_MS));
	}
	pm_topology_free(&topology);
	return outcome;
}

static void check_port(const struct subnet *subnet, const struct pm_db *db,
		       const struct subnet_node *truth, uint8_t number, bool whole)
{
	const struct subnet_port *real = &truth->ports[number];
	const struct pm_node *node = pm_db_find(db, truth->guid);
	const struct pm_port *port = node ? pm_node_port(db, node, number) : NULL;

	if (!port) {
		REQUIRE(subnet, !real->reached);
		return;
	}

	bool linked = port->flags & PM_PORT_LINKED;

	REQUIRE(subnet, number || truth->enhanced);
	REQUIRE(subnet, pm_recent_downs(port) <= real->cut);
	if (real->seen_down)
		REQUIRE(subnet, !linked && port->link.state == PM_LINK_DOWN);
	if (!real->reached) {
		REQUIRE(subnet, !whole || (!linked && !port->lid));
		return;
	}
	REQUIRE(subnet, port->lid == subnet_lid(subnet, truth, number));
	REQUIRE(subnet, pm_port_guid(node, port) == truth->guid + (truth->is_switch ? 0 : number));
	if (!subnet_is_up(real) || real->peer->hung) {
		REQUIRE(subnet, !whole || !linked);
	} else if (real->peer->ports[real->peer_number].reached) {
		REQUIRE(subnet, linked && db->nodes[port->peer].guid == real->peer->guid);
		REQUIRE(subnet, port->peer_number == real->peer_number);
		REQUIRE(subnet, port->link.lanes == 4 && port->link.speed == real->speed);
		REQUIRE(subnet,
			port->link.state == (real->in_init ? PM_LINK_INIT : PM_LINK_ACTIVE));
	}
}

/* What can be reached is always right. What cannot is gone once a discovery has lost nothing. */
static void check(const struct subnet *subnet, const struct pm_db *db, bool whole)
{
	for (uint32_t i = 0; i < subnet->node_count; i++) {
		const struct subnet_node *truth = &subnet->nodes[i];
		const struct pm_node *node = pm_db_find(db, truth->guid);
		bool present = node && !(node->flags & PM_NODE_ABSENT);

		REQUIRE(subnet, truth->reached ? present : !whole || !present);
		REQUIRE(subnet, !node || !strcmp(pm_node_name(db, node), truth->name));
		for (uint8_t number = 0; number <= truth->port_count; number++)
			check_port(subnet, db, truth, number, whole);
	}
}

/*
 * A cable can be crossed from both ends at once, and costs one SMP more then. A port with a
 * CapabilityMask is asked for PortInfo twice.
 */
static uint32_t most_smps(const struct subnet *subnet)
{
	uint32_t most = 1;

	for (uint32_t i = 0; i < subnet->node_count; i++) {
		const struct subnet_node *node = &subnet->nodes[i];

		most += node->reached * (node->is_switch ? 4 : 1);
		for (uint8_t number = 1; number <= node->port_count; number++) {
			const struct subnet_port *port = &node->ports[number];

			if (port->reached && port->peer)
				most += (node->is_switch || !i) + (port->speed != PM_EDR);
			most += port->reached * (node->is_switch ? 1 : 2);
		}
	}
	return most;
}

static void lose_and_cut(struct subnet *subnet, struct pm_db *db)
{
	uint64_t *random = &subnet->random;
	struct subnet_node *node = &subnet->nodes[random_below(random, subnet->node_count)];
	struct subnet_port *port = &node->ports[1 + random_below(random, node->port_count)];

	if (port->peer && random_one_in(random, 2))
		port->cut = port->peer->ports[port->peer_number].cut = true;
	subnet->loss_percent = RANDOM_CHOICE(random, uint32_t, 0, 30, 50, 70, 100);
	subnet->lost_attribute =
		RANDOM_CHOICE(random, uint16_t, 0, 0, SMP_NODE_INFO, SMP_PORT_INFO,
			      SMP_NODE_DESCRIPTION, SMP_SWITCH_INFO, SMP_EXTENDED_PORT_INFO);

	enum outcome outcome = discover(subnet, db);

	if (outcome != FAILED)
		check(subnet, db, outcome == WHOLE);
}

static void set_in_init(struct subnet_node *host)
{
	for (struct subnet_port *port = host->ports; port <= host->ports + SUBNET_PORTS; port++)
		if (port->peer)
			port->in_init = port->peer->ports[port->peer_number].in_init = true;
}

/* A host whose link was active leaves at once, and one that was in INIT gets a second chance. */
static void hang_a_host(struct subnet *subnet, struct pm_db *db)
{
	struct subnet_node *host = &subnet->nodes[subnet->node_count - 1];
	bool was_in_init = random_one_in(&subnet->random, 2);

	if (host->is_switch || !host->reached)
		return;
	set_in_init(host);
	if (was_in_init)
		REQUIRE(subnet, discover(subnet, db) == WHOLE);
	host->hung = true;

	enum outcome outcome = discover(subnet, db);

	if (outcome == FAILED) /* it was our own peer */
		return;
	REQUIRE(subnet, outcome == WHOLE);
	if (was_in_init) {
		REQUIRE(subnet, !(pm_db_find(db, host->guid)->flags & PM_NODE_ABSENT));
		REQUIRE(subnet, discover(subnet, db) == WHOLE);
	}
	check(subnet, db, true);
}

static void run(struct subnet *subnet, struct pm_db *db)
{
	db->stat[PM_STAT_ALERT_WINDOW_MS] = 60000;
	if (discover(subnet, db) != WHOLE) {
		REQUIRE(subnet,
			subnet->local_port && !subnet->nodes->ports[subnet->local_port].peer);
		return;
	}
	check(subnet, db, true);
	REQUIRE(subnet, subnet->sent <= most_smps(subnet));
	for (uint32_t round = 0; round < 6; round++)
		lose_and_cut(subnet, db);
	subnet->loss_percent = 0;
	if (discover(subnet, db) != WHOLE) {
		REQUIRE(subnet, subnet->nodes->ports[subnet->local_port].cut);
		return;
	}
	check(subnet, db, true);
	hang_a_host(subnet, db);

	/* It must end, and the DB must take what it finds. */
	subnet->garbage_percent = 5;
	discover(subnet, db);
}

int main(int argc, char **argv)
{
	static struct subnet subnet;
	uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 2000;

	for (uint64_t seed = 0; seed < seeds; seed++) {
		struct pm_db *db = pm_db_create();

		if (!db)
			return EXIT_FAILURE;
		subnet_make(&subnet, seed);
		run(&subnet, db);
		pm_db_destroy(db);
	}
	return EXIT_SUCCESS;
}
