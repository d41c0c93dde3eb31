/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <stdlib.h>
#include <time.h>

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/report/prometheus.h"

#include "busy_fabric.h"

#define SPINE_GUIDS UINT64_C(0x0002c90100000000)
#define LEAF_GUIDS UINT64_C(0x0002c90200000000)
#define HOST_GUIDS UINT64_C(0x0002c90300000000)
#define SPINE_PORTS 40
#define LIDS_PER_RAIL 1000

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* A switch has one LID, and each port of an HCA its own. */
static uint16_t lid_of(const struct pm_topology *topology, uint8_t number)
{
	bool is_switch = topology->nodes[topology->node_count - 1].type == PM_NODE_SWITCH;

	return (uint16_t)(topology->node_count + (is_switch ? 0 : (number - 1) * LIDS_PER_RAIL));
}

void fabric_add_port(struct pm_topology *topology, uint64_t guid, uint8_t number,
		     uint64_t peer_guid, uint8_t peer_number)
{
	struct pm_topology_port port = {
		.guid = guid,
		.peer_guid = peer_guid,
		.link = { .speeds = PM_BIT(PM_EDR),
			  .widths = 3,
			  .state = PM_LINK_ACTIVE,
			  .lanes = 4,
			  .speed = PM_EDR },
		.lid = lid_of(topology, number),
		.number = number,
		.peer_number = peer_number,
	};

	pm_topology_add_port(topology, &port);
}

static void book(struct pm_port *port, const struct pm_sample *sample)
{
	struct pm_growth growth;

	/* The DB matters only once clear_counters has run. */
	require(pm_ledger_book(&(struct pm_db){ 0 }, port, sample,
			       (struct pm_reading_context){ .wall_ms = port->read_ms }, &growth));
}

void fabric_read(struct pm_port *port, uint32_t id, uint64_t value)
{
	struct pm_sample sample = { .counters = PM_BIT(id), .wide = PM_BIT(id) };

	sample.value[id] = value;
	book(port, &sample);
}

struct pm_db *fabric_db(struct pm_topology *topology)
{
	const int64_t now_ms = (int64_t)time(NULL) * 1000;
	const struct pm_sample zeros = { .counters = PM_STANDARD_SET, .wide = PM_STANDARD_SET };
	struct pm_db *db = pm_db_create();

	if (!db || !pm_db_apply(db, topology, false, now_ms))
		abort();
	pm_topology_free(topology);
	PM_FOR_EACH_NODE(node, db) {
		node->capabilities = PM_CAP_WIDE_DATA | PM_CAP_UNICAST | PM_CAP_XMIT_WAIT |
				     PM_CAP_QP1_DROPPED | PM_CAP_WIDE_ERRORS;
		PM_FOR_EACH_PORT(port, db, node) {
			book(port, &zeros);
			port->read_ms = now_ms;
		}
	}
	db->stat[PM_STAT_ENABLED] = db->stat[PM_STAT_BOUND] = db->stat[PM_STAT_SWEEPS] = 1;
	db->stat[PM_STAT_TAKEN_MS] = db->stat[PM_STAT_SWEEP_END_MS] = (uint64_t)now_ms;
	db->stat[PM_STAT_PERIOD_MS] = 180000;
	return db;
}

static void add_node(struct pm_topology *topology, uint64_t guids, uint32_t index, uint8_t type,
		     const char *role)
{
	char name[64];

	snprintf(name, sizeof(name), "%s%05u%s", role, index, type == PM_NODE_CA ? " mlx5_0" : "");
	pm_topology_add_node(topology, guids + index, type, name);
}

/* Hosts and uplinks are numbered over the fabric. A spine takes SPINE_PORTS uplinks in a row. */
static void lay_out_tree(struct pm_topology *topology, uint32_t hosts)
{
	for (uint32_t n = 0; n < hosts; n++) {
		uint32_t leaf = n / FABRIC_HOSTS_PER_LEAF;
		uint8_t down = n % FABRIC_HOSTS_PER_LEAF + 1;

		if (down == 1)
			add_node(topology, LEAF_GUIDS, leaf, PM_NODE_SWITCH, "leaf");
		fabric_add_port(topology, LEAF_GUIDS + leaf, down, HOST_GUIDS + n, 1);
		fabric_add_port(topology, LEAF_GUIDS + leaf, down + FABRIC_HOSTS_PER_LEAF,
				SPINE_GUIDS + n / SPINE_PORTS, n % SPINE_PORTS + 1);
	}
	for (uint32_t n = 0; n < hosts; n++) {
		if (n % SPINE_PORTS == 0)
			add_node(topology, SPINE_GUIDS, n / SPINE_PORTS, PM_NODE_SWITCH, "spine");
		fabric_add_port(topology, SPINE_GUIDS + n / SPINE_PORTS, n % SPINE_PORTS + 1,
				LEAF_GUIDS + n / FABRIC_HOSTS_PER_LEAF,
				n % FABRIC_HOSTS_PER_LEAF + 1 + FABRIC_HOSTS_PER_LEAF);
	}
	for (uint32_t n = 0; n < hosts; n++) {
		add_node(topology, HOST_GUIDS, n, PM_NODE_CA, "host");
		fabric_add_port(topology, HOST_GUIDS + n, 1, LEAF_GUIDS + n / FABRIC_HOSTS_PER_LEAF,
				n % FABRIC_HOSTS_PER_LEAF + 1);
	}
}

struct pm_db *fabric_busy_tree(uint32_t leaves)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct pm_topology topology = { 0 };
	struct pm_db *db;

	lay_out_tree(&topology, leaves * FABRIC_HOSTS_PER_LEAF);
	db = fabric_db(&topology);
	for (uint32_t i = 0; i < db->port_count; i++) {
		PM_FOR_EACH_BIT(id, PM_TRAFFIC_SET) {
			double scale = pm_counters[id].unit == PM_UNIT_WORDS ? 1e15 : 1e12;

			fabric_read(&db->ports[i], id, (uint64_t)(erand48(seed) * scale));
		}
		if (i % 100 == 0)
			fabric_read(&db->ports[i], PM_SYMBOL_ERR, (uint64_t)(erand48(seed) * 1e4));
	}
	pm_figures(db, db->stat);
	return db;
}

char *fabric_text(const struct pm_db *db)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		abort();
	pm_format_prometheus(out, db);
	require(fclose(out) == 0);
	return text;
}
