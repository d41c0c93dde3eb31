/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/signal/stall.h"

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

/* A mark outlasts the alert window, so it applies to recent growth only if that could fill it. */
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

/* A counter that is full stands still, whatever happens, so it has no rate. */
static double rate_of(const struct pm_port_view *view, enum pm_rate rate, uint32_t id, double unit)
{
	const struct pm_port *port = view->port;
	bool measured = port->flags & PM_PORT_RATES && view->known & PM_BIT(id) &&
			isfinite(port->rate[rate]) && port->rate[rate] >= 0;

	if (!measured || view->node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED) ||
	    pm_port_baseline(port, id) == pm_narrow_max(id))
		return -1;
	return port->rate[rate] * unit;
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
				       .age_ms = pm_port_age_ms(db, port),
				       .known = pm_port_known(db, node, port) };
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

#define NOTABLE_STALL 0.01

/* No link is fast enough to count so many in a second. */
#define MOST_TICKS 1e12

double pm_waiting_rank(const struct pm_port_view *view)
{
	if (view->stall >= NOTABLE_STALL)
		return MOST_TICKS * (1 + view->stall);
	if (view->stall >= 0)
		return view->stall;
	return view->wait_ticks > 0 ? PM_MIN(NOTABLE_STALL + view->wait_ticks, MOST_TICKS) :
				      view->wait_ticks;
}
