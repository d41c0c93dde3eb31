/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "merge_alerts.h"

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/view.h"
#include <stdlib.h>

/* After longer than this, an adapter that was down may have been up meanwhile. */
#define LONGEST_RESTART_MS 600000

/* A reboot may explain these, and only a manager that watched the link can tell. */
#define CAUSED_BY_REBOOTS (PM_BIT(PM_LINK_DOWNED) | PM_BIT(PM_XMIT_DISCARDS))

void pm_merge_follow_growth(const struct pm_db *db, struct pm_port *inherited,
			    const struct pm_growth *growth, int64_t wall_ms)
{
	uint64_t window_ms = db->stat[PM_STAT_ALERT_WINDOW_MS];

	if (growth->reset)
		pm_port_stamp(inherited, PM_CELL_BOOTED, 0, 1, wall_ms);
	if (db->inherited->merged_before || !pm_read_within(inherited, wall_ms, window_ms))
		return;
	if (growth->amount[PM_LINK_DOWNED])
		pm_port_stamp(
			inherited, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED,
			PM_MAX(pm_cells_get(inherited->cells, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED),
			       1),
			wall_ms);
	PM_FOR_EACH_BIT(id, growth->counters & PM_ERROR_SET & ~CAUSED_BY_REBOOTS)
		(PM_BIT(id) & PM_PHYSICAL_SET ? pm_recent_add_open : pm_recent_add)(
			inherited, (uint8_t)id, growth->amount[id], wall_ms, window_ms);
}

static bool is_young(const struct pm_port *port)
{
	return port && pm_cells_get(port->cells, PM_CELL_BOOTED, 0);
}

/* Whether a reboot may explain the errors that are open in the inherited accounts. */
static bool may_have_booted(const struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port, const struct pm_port *inherited)
{
	const struct pm_port *far = pm_port_far_end(db->inherited, inherited);
	bool at_host = node->type == PM_NODE_CA;
	bool went_down = !(inherited->flags & PM_PORT_LINKED) || pm_link_has_changed(inherited) ||
			 (far && pm_link_has_changed(far));

	if (!went_down || !far)
		return went_down;
	if (is_young(inherited) || is_young(far) || is_young(port) ||
	    is_young(pm_port_far_end(db, port)))
		return true;
	/* A flap counts at the host too. */
	return (at_host || db->inherited->nodes[inherited->peer].type == PM_NODE_CA) &&
	       !pm_cells_get((at_host ? inherited : far)->cells, PM_CELL_OPEN_GROWTH,
			     PM_LINK_DOWNED);
}

/* What we read after another manager's "clear" may have been counted before it. */
static void cap_at_totals(const struct pm_db *db, struct pm_port *port)
{
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, port);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET & ~ledger.lower_bound)
		pm_recent_cap(port, (uint8_t)id, pm_ledger_total(&ledger, id));
}

void pm_merge_recent(const struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     struct pm_port *inherited)
{

	if (db->inherited->merged_before || (!port->cells && !inherited->cells))
		return;
	pm_recent_expire(inherited, port->read_ms, db->stat[PM_STAT_ALERT_WINDOW_MS]);
	/* Excuse what a reboot may explain: the reset that would prove it is past. */
	struct pm_port closed = *inherited;

	/* In a copy, since the far end is yet to look at what is open here. */
	if (!pm_cells_copy(&closed.cells, inherited->cells))
		return;

	bool booted = may_have_booted(db, node, port, inherited);

	/* A flap while neither manager watched. Downs that we have open will be counted as ours. */
	if (!booted && port->flags & PM_PORT_LINKED && !pm_recent_open_downs(port))
		pm_flaps_add(&closed, pm_recent_open_downs(inherited), port->read_ms);
	pm_recent_close(&closed, pm_recent_doubtful_downs(inherited), booted);
	PM_FOR_EACH_BIT(id, PM_ERROR_SET | PM_BIT(PM_XMIT_WAIT))
		pm_recent_merge(port, &closed, (uint8_t)id);
	pm_recent_merge(port, &closed, PM_SEEN_DOWN);
	cap_at_totals(db, port);
	if (pm_flaps_in_a_day(&closed) > pm_flaps_in_a_day(port))
		for (uint8_t id = 0; id < PM_UNSTABLE_FLAPS; id++)
			pm_port_stamp(port, PM_CELL_FLAPPED, id,
				      pm_cells_get(closed.cells, PM_CELL_FLAPPED, id),
				      pm_port_when(&closed, PM_CELL_FLAPPED, id) * INT64_C(1000));
	free(closed.cells);
	/* Its counters are young, so the next reboot may show no fall. */
	if (pm_port_when(inherited, PM_CELL_BOOTED, 0) > pm_port_when(port, PM_CELL_BOOTED, 0))
		pm_port_stamp(port, PM_CELL_BOOTED, 0, 1,
			      pm_port_when(inherited, PM_CELL_BOOTED, 0) * INT64_C(1000));
}

/* The alerts whose cause already has one: at this port, on its cable, or on its switch. */
static pm_set covered(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);
	pm_set alerts = pm_port_alerts(port), of_cable = alerts | (far ? pm_port_alerts(far) : 0);

	if (of_cable & PM_BIT(PM_ALERT_FLAPS))
		alerts |= PM_BIT(PM_ALERT_UNSTABLE);
	if (of_cable & PM_DAMAGE_ALERTS)
		alerts |= PM_DAMAGE_ALERTS | PM_CABLE_WARNINGS;
	PM_FOR_EACH_PORT(each, db, node)
		alerts |= pm_port_alerts(each) & PM_NODE_ALERTS;
	return alerts | (of_cable & (PM_BIT(PM_ALERT_FLAPS) | PM_BIT(PM_ALERT_UNSTABLE)));
}

void pm_merge_alerts(const struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     const struct pm_port *other)
{
	pm_set taken = pm_port_alerts(other);

	if (!taken)
		return;
	taken &= ~covered(db, node, port);
	for (uint32_t id = PM_ALERTS_ACTIVE; id <= PM_ALERTS_LOGGED_SILENCED; id++)
		pm_cells_include(&port->cells, PM_CELL_ALERTS, (uint8_t)id,
				 pm_cells_get(other->cells, PM_CELL_ALERTS, (uint8_t)id) & taken);
	PM_FOR_EACH_BIT(alert, taken)
		pm_port_stamp(port, PM_CELL_ALERT_SINCE, (uint8_t)alert,
			      pm_cells_get(other->cells, PM_CELL_ALERT_SINCE, (uint8_t)alert),
			      pm_port_when(other, PM_CELL_ALERT_SINCE, (uint8_t)alert) *
				      INT64_C(1000));
}

void pm_merge_drop_outdated(struct pm_db *saved, int64_t wall_ms)
{
	if (wall_ms - (int64_t)saved->stat[PM_STAT_TAKEN_MS] < LONGEST_RESTART_MS)
		return;
	for (uint32_t i = 0; i < saved->port_count; i++)
		pm_cells_drop(saved->ports[i].cells, PM_BIT(PM_CELL_LEFT_BEHIND), UINT32_MAX);
}

/* 0 if the other manager has read the adapter since. */
static uint32_t left_behind_s(const struct pm_port *port, const struct pm_port *other)
{
	uint32_t since_s = pm_port_when(port, PM_CELL_LEFT_BEHIND, 0);

	return other->read_ms / 1000 > since_s ? 0 : since_s;
}

bool pm_merge_is_newer(const struct pm_db *saved, const struct pm_port *theirs,
		       const struct pm_port *port)
{
	return !saved->merged_before && theirs->read_ms > port->read_ms;
}

void pm_merge_waits(struct pm_port *port, const struct pm_port *other)
{
	uint32_t ours_s = left_behind_s(port, other), theirs_s = left_behind_s(other, port);
	uint32_t since_s = ours_s && theirs_s ? PM_MIN(ours_s, theirs_s) : ours_s + theirs_s;

	pm_port_stamp(port, PM_CELL_LEFT_BEHIND, 0, since_s != 0, since_s * INT64_C(1000));
	if (!pm_cells_get(port->cells, PM_CELL_SM, 0))
		pm_cells_set(&port->cells, PM_CELL_SM, 0,
			     pm_cells_get(other->cells, PM_CELL_SM, 0));
}
