/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alerts.h"

#include "osmperfmgr/db/recent.h"

/* One lost request is not a silent node. */
#define SILENCES_FOR_ALERT 2

/* Fewer silent nodes than this may well be their own fault, even if they are all that there are. */
#define MANY_SILENT 3

struct review {
	struct pm_db *db;
	const struct pm_config *config;
	const struct pm_observer *observer;
	struct pm_time now;
	bool nobody_answers;
};

const struct pm_port *pm_alert_port_of(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (port->peer != PM_NO_NODE)
			return port;
	return &db->ports[node->ports];
}

uint64_t pm_cable_flaps(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(db, port);
	uint64_t ours[PM_COUNTERS] = { 0 }, theirs[PM_COUNTERS] = { 0 };
	uint64_t flaps = pm_recent_sum(port, ours);
	uint64_t peer_flaps =
		peer && pm_port_peer(db, peer) == port ? pm_recent_sum(peer, theirs) : 0;

	return PM_MAX(flaps, peer_flaps);
}

bool pm_nobody_answers(const struct pm_db *db)
{
	uint32_t silent = 0, answering = 0;

	PM_FOR_EACH_NODE(node, db) {
		if (node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED))
			continue;
		silent += node->silences != 0;
		answering += node->silences == 0;
	}
	/* Our own adapter answers without the wire. */
	return silent >= MANY_SILENT && answering <= 1;
}

static void announce(const struct review *review, const struct pm_node *node,
		     const struct pm_port *port, uint32_t alert, bool raised)
{
	pm_emit(review->observer, review->db, node, port,
		&(struct pm_event){ .type = raised ? PM_EVENT_ALERT_RAISED : PM_EVENT_ALERT_CLEARED,
				    .time = review->now,
				    .alert = alert });
}

static pm_set over_thresholds(const struct review *review, const struct pm_node *node,
			      const struct pm_port *port)
{
	uint64_t recent[PM_COUNTERS] = { 0 };
	pm_set before = pm_port_alerts(port), now = 0;

	pm_recent_sum(port, recent);
	if (pm_port_leads_cable(review->db, node, port))
		recent[PM_LINK_DOWNED] = pm_cable_flaps(review->db, port);
	else if (port->peer != PM_NO_NODE)
		recent[PM_LINK_DOWNED] = 0;
	for (uint32_t alert = 0; alert < PM_ALERTS; alert++) {
		uint64_t threshold = review->config->alert_at[alert];
		uint64_t growth = recent[pm_alert_kinds[alert].counter];

		/* It clears at half, so a rate near the threshold gives one alert and not many. */
		if (threshold &&
		    (before & PM_BIT(alert) ? growth > threshold / 2 : growth >= threshold))
			now |= PM_BIT(alert);
	}
	return now;
}

static void review_port(const struct review *review, const struct pm_node *node,
			struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(review->db, port);
	pm_set active = 0;

	if (port->cells || (peer && peer->cells))
		active = over_thresholds(review, node, port);
	if (review->config->alert_degraded && pm_port_degraded(review->db, port) &&
	    pm_port_leads_cable(review->db, node, port))
		active |= PM_BIT(PM_ALERT_DEGRADED);
	if (!active && !port->cells)
		return;

	pm_set before = pm_port_alerts(port);

	if (pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE, active))
		PM_FOR_EACH_BIT(alert, active ^ before)
			announce(review, node, port, alert, active & PM_BIT(alert));
}

static void review_node(const struct review *review, struct pm_node *node)
{
	bool before = node->flags & PM_NODE_ALERT;
	bool active = review->config->alert_silent && !(node->flags & PM_NODE_IGNORED) &&
		      (before ? node->silences :
				node->silences >= SILENCES_FOR_ALERT && !review->nobody_answers);

	if (active != before) {
		node->flags ^= PM_NODE_ALERT;
		announce(review, node, pm_alert_port_of(review->db, node), PM_ALERT_SILENT, active);
	}
	PM_FOR_EACH_PORT(port, review->db, node)
		review_port(review, node, port);
}

void pm_alerts_review(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		      const struct pm_observer *observer)
{
	struct review review = { db, config, observer, now, pm_nobody_answers(db) };

	db->stat[PM_STAT_ALERT_WINDOW_MS] = config->alert_window_ms;
	for (uint32_t i = 0; i < db->port_count; i++)
		if (db->ports[i].cells)
			pm_recent_expire(&db->ports[i], now.wall_ms, config->alert_window_ms);
	PM_FOR_EACH_NODE(node, db)
		review_node(&review, node);
}
