/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/db/stall.h"

/* Beyond the missed sweeps, for one that is slow. */
#define STALE_SLACK_MS 2000

/* Readings are timed at our end, so a full link can seem a little over full. */
#define UTILISATION_SLACK 1.05

static const struct pm_node no_node = { 0 };
static const struct pm_port no_port = { .peer = PM_NO_NODE };

const struct pm_port_view pm_unknown_port = {
	.node = &no_node,
	.port = &no_port,
	.age_ms = -1,
	.xmit_bytes = -1,
	.rcv_bytes = -1,
	.wait_ticks = -1,
	.utilisation = -1,
	.stall = -1,
	.raw_ber = -1,
	.worst_lane = PM_NO_LANE,
};

static pm_set known_counters(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port)
{
	pm_set read = pm_cells_get(port->cells, PM_CELL_READ, 0);

	if (port->flags & (PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS))
		read |= PM_STANDARD_SET & ~PM_DATA_SET;
	if (port->flags & (PM_PORT_NARROW_DATA | PM_PORT_WIDE_DATA))
		read |= PM_DATA_SET;
	return (read & PM_TOTAL_SET & pm_counters_offered(node->capabilities)) |
	       pm_fec_known(db, port);
}

static bool is_at_narrow_max(const struct pm_cell *cell)
{
	return cell->kind == PM_CELL_BASELINE && cell->id < PM_COUNTERS &&
	       cell->value == pm_narrow_max(cell->id);
}

/* A wide field that sits at the narrow maximum may be a copy of a register that is stuck. */
static pm_set maybe_stuck(const struct pm_port *port)
{
	pm_set marks = 0;

	if (!(port->flags & PM_PORT_WIDE_ERRORS))
		return 0;
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++)
		if (is_at_narrow_max(&port->cells->cell[i]))
			marks |= PM_BIT(port->cells->cell[i].id);
	marks &= PM_STANDARD_SET & ~PM_TRAFFIC_SET;
	if (pm_port_baseline(port, PM_XMIT_WAIT) == pm_narrow_max(PM_XMIT_WAIT))
		marks |= PM_BIT(PM_XMIT_WAIT);
	return marks;
}

pm_set pm_port_lower_bounds(const struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port)
{
	pm_set marks = pm_cells_get(port->cells, PM_CELL_LOWER_BOUND, 0) | maybe_stuck(port);

	return marks ? marks & known_counters(db, node, port) : 0;
}

static int64_t age_of(const struct pm_db *db, const struct pm_port *port)
{
	return port->read_ms ? PM_MAX((int64_t)db->stat[PM_STAT_TAKEN_MS] - port->read_ms, 0) : -1;
}

bool pm_port_stale(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	uint64_t sweep_ms = PM_MAX(db->stat[PM_STAT_PERIOD_MS], db->stat[PM_STAT_SWEEP_US] / 1000);
	uint64_t sweeps = pm_port_is_up(db, node, port) ? 2 : PM_DOWN_PORT_SWEEPS + 1;

	return !port->read_ms || port->flags & PM_PORT_MISSED || node->flags & PM_NODE_ABSENT ||
	       (uint64_t)age_of(db, port) > sweeps * sweep_ms + STALE_SLACK_MS;
}

bool pm_port_overdue(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	return pm_port_stale(db, node, port) &&
	       (port->flags & PM_PORT_MISSED || !pm_port_noted(port, PM_NOTE_UNREAD));
}

/* A 64-bit register passes 15 or 255 in its stride, but stands at 65,535 only if it sticks. */
pm_set pm_port_full(const struct pm_db *db, const struct pm_port *port)
{
	uint32_t least_bits = port->flags & PM_PORT_WIDE_ERRORS ? 16 : 0;
	pm_set full = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (is_at_narrow_max(cell) && pm_counters[cell->id].bits >= least_bits)
			full |= PM_BIT(cell->id);
	}
	return (full & PM_ERROR_SET) | pm_fec_full(db, port);
}

/* A mark outlasts the alert window. As in has_filled(), filling takes half the range. */
pm_set pm_recent_lower_bounds(const struct pm_port_view *view)
{
	pm_set filled = 0;

	PM_FOR_EACH_BIT(id, view->lower_bound & PM_ERROR_SET)
		if (view->recent[id] &&
		    (view->db->of_span || view->recent[id] >= pm_narrow_max(id) / 2 ||
		     pm_port_full(view->db, view->port) & PM_BIT(id)))
			filled |= PM_BIT(id);
	return filled;
}

pm_set pm_port_alerts(const struct pm_port *port)
{
	pm_set known = 0;

	PM_FOR_EACH_BIT(alert, pm_cells_get(port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE))
		if (alert < PM_ALERTS && alert != PM_ALERT_SILENT && pm_alert_kinds[alert].name)
			known |= PM_BIT(alert);
	return known;
}

static bool has_recent(const struct pm_port *port, uint8_t id)
{
	return port &&
	       (pm_cells_find(port->cells, PM_CELL_RECENT, id) ||
		(id == PM_LINK_DOWNED && pm_cells_find(port->cells, PM_CELL_RECENT, PM_SEEN_DOWN)));
}

pm_set pm_port_present_alerts(const struct pm_db *db, const struct pm_port *port)
{
	pm_set alerts = port->cells ? pm_port_alerts(port) : 0;

	PM_FOR_EACH_BIT(alert, alerts) {
		uint8_t id = pm_alert_kinds[alert].counter;

		if (pm_alert_kinds[alert].counts && !has_recent(port, id) &&
		    (id != PM_LINK_DOWNED || !has_recent(pm_port_far_end(db, port), id)))
			alerts &= ~PM_BIT(alert);
	}
	return alerts;
}

const char *pm_node_type_name(uint8_t type)
{
	static const char *const names[] = {
		[PM_NODE_CA] = "ca",
		[PM_NODE_SWITCH] = "switch",
		[PM_NODE_ROUTER] = "router",
	};

	return type < PM_ARRAY_SIZE(names) ? names[type] : NULL;
}

static void view_totals(struct pm_port_view *view)
{
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, view->db, view->port);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		view->total[id] = pm_ledger_total(&ledger, id);
	view->lower_bound = pm_port_lower_bounds(view->db, view->node, view->port);
}

static void view_cells(struct pm_port_view *view)
{
	const struct pm_port *port = view->port;
	pm_set details = pm_cells_ids(port->cells, PM_CELL_DETAIL) << PM_RCV_LOCAL_PHYSICAL;

	view->flaps = pm_recent_downs(port);
	pm_recent_sum(port, view->recent);
	PM_FOR_EACH_BIT(id, pm_cells_ids(port->cells, PM_CELL_RECENT) & PM_ERROR_SET)
		view->recent_errors += view->recent[id];
	PM_FOR_EACH_BIT(id, details & PM_DETAIL_SET)
		view->total[id] = pm_port_detail(port, id);
	view->alerts = pm_port_present_alerts(view->db, port);
}

/* A counter that is full stands still, whatever happens. */
static bool has_rate(const struct pm_node *node, const struct pm_port *port, pm_set known,
		     enum pm_rate rate, uint32_t id)
{
	return port->flags & PM_PORT_RATES && known & PM_BIT(id) && isfinite(port->rate[rate]) &&
	       port->rate[rate] >= 0 && !(node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED)) &&
	       pm_port_baseline(port, id) != pm_narrow_max(id);
}

static double rate_of(const struct pm_port_view *view, enum pm_rate rate, uint32_t id, double unit)
{
	return has_rate(view->node, view->port, view->known, rate, id) ?
		       view->port->rate[rate] * unit :
		       -1;
}

/* A counter is cleared once it is half full, so one that fills has counted at least the rest. */
static bool has_filled(const struct pm_port_view *view, uint32_t id, double per_second)
{
	uint32_t narrow = PM_BIT(id) & PM_DATA_SET ? PM_PORT_NARROW_DATA : PM_PORT_NARROW_ERRORS;

	/* A span has this mark only if the counter filled in it. */
	if (view->db->of_span)
		return view->lower_bound & PM_BIT(id) && per_second >= 0;
	return view->lower_bound & PM_BIT(id) && view->port->flags & narrow &&
	       per_second * (double)view->db->stat[PM_STAT_PERIOD_MS] / 1000 >= UINT32_MAX / 2.0;
}

static void view_rates(struct pm_port_view *view)
{
	double capacity = pm_link_data_rate(&view->port->link);

	view->wait_ticks = rate_of(view, PM_RATE_WAIT, PM_XMIT_WAIT, 1);
	view->wait_filled = has_filled(view, PM_XMIT_WAIT, view->wait_ticks);
	view->xmit_bytes = rate_of(view, PM_RATE_XMIT, PM_XMIT_DATA, PM_WORD_BYTES);
	view->rcv_bytes = rate_of(view, PM_RATE_RCV, PM_RCV_DATA, PM_WORD_BYTES);
	view->data_filled = has_filled(view, PM_XMIT_DATA, view->xmit_bytes / PM_WORD_BYTES) ||
			    has_filled(view, PM_RCV_DATA, view->rcv_bytes / PM_WORD_BYTES);

	double busier = PM_MAX(view->xmit_bytes, view->rcv_bytes);

	view->utilisation = -1;
	if (capacity > 0 && busier >= 0 && busier <= capacity * UTILISATION_SLACK)
		view->utilisation = PM_MIN(busier / capacity, 1);
}

void pm_port_view(struct pm_port_view *view, const struct pm_db *db, const struct pm_node *node,
		  const struct pm_port *port)
{
	*view = (struct pm_port_view){ .db = db,
				       .node = node,
				       .port = port,
				       .name = pm_node_name(db, node),
				       .number = pm_port_number(db, node, port),
				       .stale = pm_port_stale(db, node, port),
				       .degraded = pm_port_degraded(db, port),
				       .age_ms = age_of(db, port),
				       .known = known_counters(db, node, port) };
	if (port->peer != PM_NO_NODE) {
		view->peer_node = &db->nodes[port->peer];
		view->peer_name = pm_node_name(db, view->peer_node);
		view->peer_number = port->peer_number;
	}
	view_totals(view);
	if (port->cells)
		view_cells(view);
	view_rates(view);

	struct pm_ber ber = pm_port_ber(db, port);

	view->stall = pm_port_stall(node, port, view->wait_ticks);
	view->raw_ber = ber.raw;
	view->worst_lane = ber.worst_lane;
	if (db->of_span)
		view->known &= ~PM_TRAFFIC_SET;
}

uint64_t pm_port_errors(const struct pm_port_view *view)
{
	uint64_t sum = 0;

	PM_FOR_EACH_COUNTER(id, PM_ERROR_SET)
		if (view->total[id] && view->known & PM_BIT(id))
			sum = pm_capped_sum(sum, view->total[id]);
	return sum;
}

uint64_t pm_port_errors_unviewed(const struct pm_db *db, const struct pm_node *node,
				 const struct pm_port *port)
{
	pm_set counted = pm_cells_ids(port->cells, PM_CELL_BASELINE) |
			 pm_cells_ids(port->cells, PM_CELL_CARRIED);
	uint64_t sum = 0;

	if (!counted)
		return 0;
	PM_FOR_EACH_BIT(id, counted & known_counters(db, node, port) & PM_ERROR_SET) {
		uint64_t carried = pm_cells_get(port->cells, PM_CELL_CARRIED, (uint8_t)id);

		sum = pm_capped_sum(sum, pm_port_baseline(port, id) + carried);
	}
	return sum;
}

bool pm_port_waits(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	return port->rate[PM_RATE_WAIT] > 0 &&
	       has_rate(node, port, known_counters(db, node, port), PM_RATE_WAIT, PM_XMIT_WAIT);
}

bool pm_node_listed(const struct pm_db *db, const struct pm_node *node)
{
	return !(node->flags & PM_NODE_IGNORED) &&
	       !(node->flags & PM_NODE_ABSENT && db->stat[PM_STAT_HIDE_ABSENT]);
}

bool pm_port_degraded(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *peer = port->flags & PM_PORT_LINKED ? pm_port_peer(db, port) : NULL;

	return peer && pm_link_degraded(&port->link, &peer->link);
}

static uint32_t precedence(const struct pm_node *node)
{
	return !(node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED)) * 2U +
	       (node->type == PM_NODE_SWITCH);
}

bool pm_port_leads_cable(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port)
{
	const struct pm_port *peer = pm_port_peer(db, port);

	if (!peer)
		return false;
	if (pm_port_peer(db, peer) != port)
		return port->flags & PM_PORT_LINKED;

	uint32_t ours = precedence(node), theirs = precedence(&db->nodes[port->peer]);

	return ours == theirs ? port <= peer : ours > theirs;
}
