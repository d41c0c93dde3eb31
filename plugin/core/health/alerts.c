/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alerts.h"

#include <inttypes.h>

#include "osmperfmgr/util/text.h"

enum { ACTIVE, LOGGED };

#define PORT_ALERTS (PM_ALL_MASK | PM_BIT(PM_ALERT_DEGRADED))

/* One lost request is not a silent node. */
#define SILENCES_FOR_ALERT 2

struct review {
	struct pm_db *db;
	const struct pm_config *config;
	const struct pm_observer *observer;
	uint64_t lines_left;
};

const char *pm_alert_name(uint32_t alert)
{
	switch (alert) {
	case PM_LINK_DOWNED:
		return "link_flaps";
	case PM_ALERT_DEGRADED:
		return "degraded_link";
	case PM_ALERT_SILENT:
		return "silent_node";
	default:
		return alert < PM_COUNTERS ? pm_counters[alert].name : "unknown";
	}
}

uint32_t pm_port_alerts(const struct pm_port *port)
{
	return pm_cells_get(port->cells, PM_CELL_ALERTS, ACTIVE) & PORT_ALERTS;
}

static uint64_t cable_flaps(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(db, port);
	uint64_t ours[PM_COUNTERS] = { 0 }, theirs[PM_COUNTERS] = { 0 };
	uint64_t flaps = pm_recent_sum(port, ours);
	uint64_t peer_flaps =
		peer && pm_port_peer(db, peer) == port ? pm_recent_sum(peer, theirs) : 0;

	return PM_MAX(flaps, peer_flaps);
}

static void describe_figure(char *text, size_t size, const struct pm_db *db,
			    const struct pm_port_view *view, uint32_t alert)
{
	const struct pm_link *link = &view->port->link;
	const struct pm_port *peer = pm_port_peer(db, view->port);

	if (alert == PM_ALERT_SILENT) {
		snprintf(text, size, "%s", view->node->silences ? "no answer" : "not silent");
	} else if (alert == PM_ALERT_DEGRADED && view->degraded) {
		struct pm_link best = pm_link_best(link, &peer->link);

		snprintf(text, size, "%ux %s instead of %ux %s", link->lanes,
			 pm_speed_name(link->speed), best.lanes, pm_speed_name(best.speed));
	} else if (alert < PM_COUNTERS) {
		snprintf(text, size, "%" PRIu64 " in %s",
			 alert == PM_LINK_DOWNED ? cable_flaps(db, view->port) :
						   view->recent[alert],
			 pm_duration_text(db->stat[PM_STAT_ALERT_WINDOW_MS]).text);
	} else if (link->lanes) {
		snprintf(text, size, "%ux %s", link->lanes, pm_speed_name(link->speed));
	} else {
		snprintf(text, size, "%s", pm_link_state_name(link->state));
	}
}

void pm_alert_describe(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
		       const struct pm_port_view *view, uint32_t alert)
{
	char figure[64];

	describe_figure(figure, sizeof(figure), db, view, alert);
	snprintf(text, PM_LOG_LINE_SIZE, "%s : %s : %s", pm_alert_name(alert), figure,
		 pm_cable_text(db, view->node, view->port, true).text);
}

struct pm_cable_text pm_cable_text(const struct pm_db *db, const struct pm_node *node,
				   const struct pm_port *port, bool with_peer)
{
	struct pm_cable_text cable;
	int size = snprintf(cable.text, sizeof(cable.text),
			    "node \"%s\" (NodeGUID: 0x%" PRIx64 ") : port %u",
			    pm_node_name(db, node), node->guid, pm_port_number(db, node, port));

	if (with_peer && port->peer != PM_NO_NODE) {
		const struct pm_node *peer = &db->nodes[port->peer];

		snprintf(cable.text + size, sizeof(cable.text) - (size_t)size,
			 " connected to \"%s\" (NodeGUID: 0x%" PRIx64 ") : port %u",
			 pm_node_name(db, peer), peer->guid, port->peer_number);
	}
	return cable;
}

const struct pm_port *pm_alert_port_of(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (port->peer != PM_NO_NODE)
			return port;
	return &db->ports[node->ports];
}

/* False if the line must wait for a later review. */
static bool announce(struct review *review, const struct pm_node *node, const struct pm_port *port,
		     uint32_t alert, bool raised)
{
	char text[PM_LOG_LINE_SIZE], line[PM_LOG_LINE_SIZE + 32];
	struct pm_port_view view;

	if (!review->lines_left)
		return false;
	review->lines_left--;
	pm_port_view(&view, review->db, node, port);
	pm_alert_describe(text, review->db, &view, alert);
	snprintf(line, sizeof(line), "osmperfmgr: alert %s: %s", raised ? "raised" : "cleared",
		 text);
	review->observer->log(review->observer->context, line);
	return true;
}

static uint32_t over_thresholds(const struct review *review, const struct pm_node *node,
				const struct pm_port *port)
{
	uint64_t recent[PM_COUNTERS] = { 0 };
	uint32_t before = pm_port_alerts(port), now = 0;

	pm_recent_sum(port, recent);
	if (pm_port_leads_cable(review->db, node, port))
		recent[PM_LINK_DOWNED] = cable_flaps(review->db, port);
	else if (port->peer != PM_NO_NODE)
		recent[PM_LINK_DOWNED] = 0;
	for (uint32_t id = 0; id < PM_COUNTERS; id++) {
		uint64_t threshold = review->config->alert_at[id];

		/* It clears at half, so a rate near the threshold gives one alert and not many. */
		if (threshold &&
		    (before & PM_BIT(id) ? recent[id] > threshold / 2 : recent[id] >= threshold))
			now |= PM_BIT(id);
	}
	return now;
}

static void review_port(struct review *review, const struct pm_node *node, struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(review->db, port);
	uint32_t active = 0;

	if (port->cells || (peer && peer->cells))
		active = over_thresholds(review, node, port);
	if (review->config->alert_degraded && pm_port_degraded(review->db, port) &&
	    pm_port_leads_cable(review->db, node, port))
		active |= PM_BIT(PM_ALERT_DEGRADED);
	if (!active && !port->cells)
		return;

	uint32_t logged = pm_cells_get(port->cells, PM_CELL_ALERTS, LOGGED) & PORT_ALERTS;

	pm_cells_set(&port->cells, PM_CELL_ALERTS, ACTIVE, active);
	PM_FOR_EACH_BIT(alert, active ^ logged)
		if (announce(review, node, port, alert, active & PM_BIT(alert)))
			logged ^= PM_BIT(alert);
	pm_cells_set(&port->cells, PM_CELL_ALERTS, LOGGED, logged);
}

static void review_node(struct review *review, struct pm_node *node)
{
	bool active = review->config->alert_silent && !(node->flags & PM_NODE_IGNORED) &&
		      node->silences >= (node->flags & PM_NODE_ALERT ? 1 : SILENCES_FOR_ALERT);

	node->flags = (node->flags & ~PM_NODE_ALERT) | (active ? PM_NODE_ALERT : 0);
	if (active != ((node->flags & PM_NODE_ALERT_LOGGED) != 0) &&
	    announce(review, node, pm_alert_port_of(review->db, node), PM_ALERT_SILENT, active))
		node->flags ^= PM_NODE_ALERT_LOGGED;
	PM_FOR_EACH_PORT(port, review->db, node)
		review_port(review, node, port);
}

void pm_alerts_review(struct pm_db *db, const struct pm_config *config, int64_t wall_ms,
		      const struct pm_observer *observer)
{
	struct review review = { db, config, observer, config->log_lines };

	db->stat[PM_STAT_ALERT_WINDOW_MS] = config->alert_window_ms;
	for (uint32_t i = 0; i < db->port_count; i++)
		if (db->ports[i].cells)
			pm_recent_expire(&db->ports[i], wall_ms, config->alert_window_ms);
	PM_FOR_EACH_NODE(node, db)
		review_node(&review, node);
}
