/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/forget.h"

#include "event_context.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/health/subnet_managers.h"
#include "osmperfmgr/health/verdict.h"
#include "outage.h"
#include <stdlib.h>

/* These do not end with the cable that they are kept at. */
#define OF_THE_SWITCH (PM_BIT(PM_ALERT_SWITCH_LOST) | PM_BIT(PM_ALERT_SWITCH_ERRORS))

static bool cable_chosen(const struct pm_db *db, const bool *chosen, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	return !chosen || chosen[port - db->ports] || (far && chosen[far - db->ports]);
}

static bool node_chosen(const struct pm_db *db, const bool *chosen, const struct pm_node *node)
{
	bool cabled = false;

	PM_FOR_EACH_PORT(port, db, node) {
		if (port->peer != PM_NO_NODE && !cable_chosen(db, chosen, port))
			return false;
		cabled |= port->peer != PM_NO_NODE;
	}
	return cabled;
}

/* The mark tells the other manager of a failover pair, which may still expect the cable. */
static void uncable(const struct pm_event_context *context, struct pm_port *port)
{
	pm_recent_drop(port);
	pm_cells_set(&port->cells, PM_CELL_DOWN, 0, 0);
	pm_port_stamp(port, PM_CELL_FORGOTTEN, 0, context->db->nodes[port->peer].guid,
		      context->now.wall_ms);
	pm_port_set_peer(context->db, port, PM_NO_NODE, 0);
}

/* Returns how many cables that ends: 0 or 1. */
static uint32_t forget_cable(const struct pm_event_context *context, const struct pm_node *node,
			     struct pm_port *port)
{
	const struct pm_db *db = context->db;
	struct pm_port *far = pm_port_far_end(db, port);

	if (port->peer == PM_NO_NODE || port->flags & PM_PORT_LINKED)
		return 0;
	if (far && far->flags & PM_PORT_LINKED)
		far = NULL;
	if (far && pm_port_leads_cable(db, node, port))
		pm_emit_at(context, node, port, PM_EVENT_FORGOTTEN);
	else if (far)
		pm_emit_at(context, &db->nodes[port->peer], far, PM_EVENT_FORGOTTEN);
	pm_set_alerts(context, node, port, pm_port_alerts(port) & OF_THE_SWITCH);
	if (far && far != port) {
		pm_set_alerts(context, &db->nodes[port->peer], far,
			      pm_port_alerts(far) & OF_THE_SWITCH);
		uncable(context, far);
	}
	uncable(context, port);
	return far != NULL;
}

/* Marks the nodes first, since each cable that goes changes what leads from a switch. */
static void find_nodes(struct pm_outage *outage, const struct pm_db *db, const bool *chosen)
{
	PM_FOR_EACH_NODE(node, db)
		if (pm_switch_lost(db, node) && node_chosen(db, chosen, node))
			pm_outage_gather(outage, db, node);
	PM_FOR_EACH_NODE(node, db)
		if (node->flags & PM_NODE_ABSENT && node_chosen(db, chosen, node))
			outage->found[node - db->nodes] = true;
}

static bool forget_standby(const struct pm_event_context *context, const struct pm_node *node,
			   struct pm_port *port)
{
	pm_set alerts = pm_port_alerts(port);
	struct pm_sm sm;

	if (!(alerts & PM_BIT(PM_ALERT_STANDBY_LOST)) &&
	    !(pm_sm_at(port, &sm) && sm.was_standby && sm.misses >= PM_SM_GONE))
		return false;
	pm_set_alerts(context, node, port, alerts & ~PM_BIT(PM_ALERT_STANDBY_LOST));
	pm_cells_set(&port->cells, PM_CELL_SM, 0, 0);
	return true;
}

struct pm_forgotten pm_forget(struct pm_db *db, const bool *chosen, struct pm_time now,
			      const struct pm_observer *observer)
{
	const struct pm_event_context context = { db, now, observer };
	struct pm_forgotten forgotten = { 0 };
	struct pm_outage outage;

	if (!pm_outage_open(&outage, db))
		return forgotten;
	find_nodes(&outage, db, chosen);
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->cells &&
			    (outage.found[node - db->nodes] || cable_chosen(db, chosen, port)))
				forgotten.standbys += forget_standby(&context, node, port);
	/* An alert tells what was lost, so it ends while all of that is still known. */
	PM_FOR_EACH_NODE(node, db)
		if (outage.found[node - db->nodes])
			PM_FOR_EACH_PORT(port, db, node)
				pm_set_alerts(&context, node, port, 0);
	PM_FOR_EACH_NODE(node, db) {
		bool whole = outage.found[node - db->nodes];

		forgotten.nodes += whole;
		PM_FOR_EACH_PORT(port, db, node)
			if (whole || cable_chosen(db, chosen, port))
				forgotten.cables += forget_cable(&context, node, port);
	}
	pm_outage_close(&outage);
	pm_cluster_update(db);
	return forgotten;
}

/* An alert that went with its node would never be heard to end. */
static bool bears_on_alert(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node) {
		const struct pm_port *far = pm_port_far_end(db, port);

		if (pm_port_alerts(port))
			return true;
		if (far && (pm_switch_lost(db, &db->nodes[port->peer]) ||
			    pm_port_alerts(far) & PM_BIT(PM_ALERT_LINK_DOWN)))
			return true;
	}
	return pm_switch_lost(db, node);
}

static bool has_expired(const struct pm_db *db, const struct pm_node *node, int64_t until_ms)
{
	/* left_s is rounded down, and a node must not go early. */
	return node->flags & PM_NODE_ABSENT && (int64_t)node->left_s * 1000 + 999 <= until_ms &&
	       (until_ms == INT64_MAX ||
		(!bears_on_alert(db, node) && !pm_node_has_silence(db, node, until_ms)));
}

uint32_t pm_forget_expired(struct pm_db *db, int64_t until_ms, struct pm_time now,
			   const struct pm_observer *observer)
{
	const struct pm_event_context context = { db, now, observer };
	bool *expired = calloc((size_t)db->node_count + 1, sizeof(*expired));
	uint32_t count = 0;

	PM_FOR_EACH_NODE(node, db) {
		if (!expired || !has_expired(db, node, until_ms))
			continue;
		expired[node - db->nodes] = true;
		count++;
		if (observer)
			pm_emit_at(&context, node, pm_alert_port_of(db, node),
				   PM_EVENT_NODE_EXPIRED);
	}
	if (count && !pm_db_drop_nodes(db, expired))
		count = 0;
	free(expired);
	return count;
}

void pm_alerts_end(struct pm_db *db, const bool *chosen, struct pm_time now,
		   const struct pm_observer *observer)
{
	const struct pm_event_context context = { db, now, observer };
	pm_set of_counters = PM_BER_ALERTS | PM_BIT(PM_ALERT_UNSTABLE);

	for (uint32_t alert = 0; alert < PM_ALERTS; alert++)
		of_counters |= pm_alert_kinds[alert].counts ? PM_BIT(alert) : 0;
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (!port->cells || !cable_chosen(db, chosen, port))
				continue;
			pm_recent_drop(port);
			pm_set_alerts(&context, node, port,
				      pm_port_alerts(port) & ~of_counters &
					      ~(pm_swapped_with(db, node) ?
							0 :
							PM_BIT(PM_ALERT_WRONG_RAIL)));
		}

		struct pm_port *anchor = pm_port_with_alert(db, node, PM_ALERT_SWITCH_ERRORS);

		if (anchor && !pm_alert_value(db, node, anchor, PM_ALERT_SWITCH_ERRORS))
			pm_set_alerts(&context, node, anchor,
				      pm_port_alerts(anchor) & ~PM_BIT(PM_ALERT_SWITCH_ERRORS));
	}
}
