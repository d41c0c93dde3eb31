/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/report/humanize.h"

#define SPINE_GUIDS 0x1000000
#define LEAF_GUIDS 0x2000000
#define HOST_GUIDS 0x3000000
#define MINUTE_MS 60000

static void require(bool success)
{
	if (!success)
		abort();
}

static void add_port(struct pm_topology *topology, uint32_t number, uint64_t peer_guid,
		     uint32_t peer_number)
{
	struct pm_topology_port port = {
		.guid = topology->nodes[topology->node_count - 1].guid,
		.peer_guid = peer_guid,
		.link = { .speeds = PM_BIT(PM_SDR) | PM_BIT(PM_FDR) | PM_BIT(PM_EDR),
			  .widths = 3,
			  .state = peer_guid ? PM_LINK_ACTIVE : PM_LINK_DOWN,
			  .lanes = 4,
			  .speed = PM_EDR },
		.lid = (uint16_t)topology->node_count,
		.number = (uint8_t)number,
		.peer_number = (uint8_t)peer_number,
	};

	pm_topology_add_port(topology, &port);
}

static void add_leaf(struct pm_topology *topology, const struct tree *tree, uint32_t leaf)
{
	uint32_t before = (leaf - 1) * tree->hosts;

	pm_topology_add_node(topology, LEAF_GUIDS + leaf, PM_NODE_SWITCH,
			     pm_short_text("leaf%u", leaf).text);
	for (uint32_t host = before + 1; host <= before + tree->hosts; host++)
		add_port(topology, host - before,
			 host == tree->missing_host ? 0 : HOST_GUIDS + host, 1);
	for (uint32_t spine = 1; spine <= tree->spines; spine++)
		add_port(topology, tree->hosts + spine, SPINE_GUIDS + spine, leaf);
	for (uint32_t host = before + 1; host <= before + tree->hosts; host++) {
		struct pm_short_text name = pm_short_text("host%u", host);

		if (host == tree->missing_host)
			continue;
		pm_topology_add_node(topology, HOST_GUIDS + host, PM_NODE_CA,
				     host == 1 && tree->host1_name ? tree->host1_name : name.text);
		add_port(topology, 1, LEAF_GUIDS + leaf, host - before);
	}
}

static void read_all(struct pm_db *db, int64_t now_ms)
{
	PM_FOR_EACH_NODE(node, db) {
		node->capabilities = PM_CAP_WIDE_DATA | PM_CAP_UNICAST | PM_CAP_XMIT_WAIT;
		PM_FOR_EACH_PORT(port, db, node) {
			if (!(port->flags & PM_PORT_LINKED))
				continue;
			port->flags |= PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_DATA | PM_PORT_RATES;
			port->flags &= ~PM_PORT_DUE;
			port->read_ms = now_ms;
			pm_port_note(port, PM_NOTE_UNREAD, false);
		}
	}
}

void fixture_advance(struct pm_db *db, struct tree tree)
{
	int64_t now_ms = (int64_t)db->stat[PM_STAT_TAKEN_MS] + MINUTE_MS;
	struct pm_topology topology = { 0 };

	for (uint32_t spine = 1; spine <= tree.spines; spine++) {
		pm_topology_add_node(&topology, SPINE_GUIDS + spine, PM_NODE_SWITCH,
				     pm_short_text("spine%u", spine).text);
		for (uint32_t leaf = 1; leaf <= tree.leaves; leaf++)
			add_port(&topology, leaf, LEAF_GUIDS + leaf, tree.hosts + spine);
	}
	for (uint32_t leaf = 1; leaf <= tree.leaves; leaf++)
		add_leaf(&topology, &tree, leaf);
	require(pm_db_apply(db, &topology, false, now_ms));
	pm_topology_free(&topology);
	read_all(db, now_ms);
	db->stat[PM_STAT_TAKEN_MS] = db->stat[PM_STAT_SWEEP_END_MS] = (uint64_t)now_ms;
	db->stat[PM_STAT_SWEEPS]++;
	pm_figures(db, db->stat);
}

struct pm_db *fixture_create(struct tree tree)
{
	struct pm_db *db = pm_db_create();

	if (!db)
		abort();
	db->stat[PM_STAT_TAKEN_MS] = FIXTURE_NOW_MS - MINUTE_MS;
	db->stat[PM_STAT_ENABLED] = db->stat[PM_STAT_BOUND] = db->stat[PM_STAT_HIDE_ABSENT] = 1;
	db->stat[PM_STAT_PERIOD_MS] = MINUTE_MS;
	db->stat[PM_STAT_ALERT_WINDOW_MS] = UINT64_C(60) * MINUTE_MS;
	fixture_advance(db, tree);
	return db;
}

struct pm_port *fixture_port(const struct pm_db *db, const char *name, uint8_t number)
{
	PM_FOR_EACH_NODE(node, db)
		if (!strcmp(pm_node_name(db, node), name))
			return pm_node_port(db, node, number);
	abort();
}

void fixture_add(struct pm_port *port, uint8_t id, uint64_t count)
{
	if (PM_BIT(id) & PM_TRAFFIC_SET)
		port->traffic[id - PM_FIRST_TRAFFIC] += count;
	else
		require(pm_cells_set(&port->cells, PM_CELL_BASELINE, id,
				     pm_port_baseline(port, id) + count));
}

void fixture_add_recent(const struct pm_db *db, struct pm_port *port, uint8_t id, uint64_t count)
{
	fixture_add(port, id, count);
	pm_recent_add(port, id, count, (int64_t)db->stat[PM_STAT_TAKEN_MS],
		      db->stat[PM_STAT_ALERT_WINDOW_MS]);
}

void fixture_set_link(const struct pm_db *db, struct pm_port *port, uint8_t lanes, uint8_t speed)
{
	port->link.lanes = lanes;
	port->link.speed = speed;
	pm_port_peer(db, port)->link = port->link;
}

void fixture_ignore_event(void *context, struct pm_db *db, const struct pm_event *event)
{
	(void)context, (void)db, (void)event;
}

void fixture_review(struct pm_db *db)
{
	struct pm_config config;

	pm_config_defaults(&config);
	pm_alerts_review(db, &config,
			 (struct pm_time){ .wall_ms = (int64_t)db->stat[PM_STAT_TAKEN_MS] },
			 &(struct pm_observer){ .event = fixture_ignore_event });
	pm_recent_expire_all(db, (int64_t)db->stat[PM_STAT_TAKEN_MS]);
	pm_figures(db, db->stat);
}
