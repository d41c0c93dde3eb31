/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "losses.h"

#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/silences.h"
#include "outage.h"

#define LOST PM_BIT(PM_ALERT_SWITCH_LOST)

static bool leads_to_present_switch(const struct pm_db *db, const struct pm_port *port)
{
	return pm_port_far_end(db, port) && db->nodes[port->peer].type == PM_NODE_SWITCH &&
	       !(db->nodes[port->peer].flags & PM_NODE_ABSENT);
}

static bool has_moved(const struct pm_port *port)
{
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++)
		if (port->cells->cell[i].kind == PM_CELL_FORMER_PEER)
			return true;
	return false;
}

static void drop_former_peer(struct pm_port *port)
{
	pm_cells_drop(port->cells, PM_BIT(PM_CELL_FORMER_PEER), UINT32_MAX);
}

/* The port's last far end, if that is now cabled to another node of the same type. */
static struct pm_port *place_taken_by_another(const struct pm_db *db, const struct pm_node *node,
					      const struct pm_port *port)
{
	struct pm_port *place = pm_port_peer(db, port);

	return place && place->flags & PM_PORT_LINKED && &db->nodes[place->peer] != node &&
			       db->nodes[place->peer].type == node->type ?
		       place :
		       NULL;
}

/* A host that is moved to another old switch does not replace the one that it came from. */
static const struct pm_port *port_showing_replacement(const struct pm_db *db,
						      const struct pm_node *node)
{
	const struct pm_port *witness = NULL;

	PM_FOR_EACH_PORT(port, db, node) {
		const struct pm_port *place = place_taken_by_another(db, node, port);

		if (leads_to_present_switch(db, port))
			return NULL;
		if (place && (db->nodes[port->peer].type == PM_NODE_SWITCH ||
			      db->nodes[place->peer].reset_s >= node->left_s))
			witness = port;
	}
	return witness;
}

/* What was counted on a link says nothing of the node that is there now. */
static void start_over(struct pm_db *db, struct pm_port *port)
{
	pm_recent_drop(port);
	pm_fec_start_over(db, port);
}

static void review_absent_node(const struct pm_event_context *context, const struct pm_node *node)
{
	const struct pm_db *db = context->db;
	const struct pm_port *witness =
		pm_switch_lost(db, node) ? port_showing_replacement(db, node) : NULL;

	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_port *place = place_taken_by_another(db, node, port);

		if (!place)
			continue;
		start_over(context->db, port);
		if (!pm_port_noted(place, PM_NOTE_NEW_CABLE))
			continue;
		start_over(context->db, place);
		/* An adapter that was cabled elsewhere has moved, and replaces nothing. */
		if (node->type != PM_NODE_SWITCH && !has_moved(pm_port_peer(db, place)))
			witness = port;
		if (witness)
			drop_former_peer(place);
	}
	if (!witness)
		return;
	pm_emit_at(context, node, witness, PM_EVENT_NODE_REPLACED);
	if (node->type != PM_NODE_SWITCH)
		return;
	PM_FOR_EACH_PORT(port, db, node)
		pm_set_alerts(context, node, port, 0);
	PM_FOR_EACH_PORT(port, db, node) {
		pm_recent_drop(port);
		/* Only a damaged file has it set, but it promises a peer. */
		port->flags &= ~PM_PORT_LINKED;
		pm_port_set_peer(context->db, port, PM_NO_NODE, 0);
	}
}

static void follow_link(const struct pm_event_context *context, const struct pm_node *node,
			struct pm_port *port)
{
	bool was_down = pm_cells_get(port->cells, PM_CELL_DOWN, 0);
	bool down = !(port->flags & PM_PORT_LINKED) && port->peer != PM_NO_NODE;
	bool news = down ? !was_down : was_down || pm_port_noted(port, PM_NOTE_NEW_CABLE);

	if (!news)
		return;
	pm_port_stamp(port, PM_CELL_DOWN, 0, down, context->now.wall_ms);
	pm_port_note(port, PM_NOTE_NEW_CABLE, false);
	if (!pm_port_leads_cable(context->db, node, port))
		return;

	struct pm_port *far = pm_port_peer(context->db, port);

	if (!pm_link_to_internal_node(context->db, node, port))
		pm_emit_at(context, node, port, down ? PM_EVENT_LINK_DOWN : PM_EVENT_LINK_UP);
	if (has_moved(port) || has_moved(far))
		pm_emit_at(context, node, port, PM_EVENT_RECABLED);
	drop_former_peer(port);
	drop_former_peer(far);
}

static bool is_unsilenced(const struct pm_event_context *context, const struct pm_node *node)
{
	return !pm_silenced_at(context->db, node, NULL, PM_ALERT_SWITCH_LOST, context->now.wall_ms);
}

/* At the last cable that led to the rest of the fabric, preferring a switch with no silence. */
static void raise_for(const struct pm_event_context *context, const struct pm_outage *outage)
{
	const struct pm_db *db = context->db;
	const struct pm_node *best_node = NULL;
	struct pm_port *best = NULL;
	uint64_t best_merit = 0;

	for (uint32_t i = 0; i < outage->count; i++) {
		const struct pm_node *node = &db->nodes[outage->nodes[i]];

		if (node->type != PM_NODE_SWITCH)
			continue;

		bool heard = is_unsilenced(context, node);

		PM_FOR_EACH_PORT(port, db, node) {
			/* A cable that has only now gone down has no time yet. */
			uint32_t down_s = pm_port_when(port, PM_CELL_DOWN, 0);
			uint64_t merit = (uint64_t)(leads_to_present_switch(db, port) + 2U * heard)
						 << 32 |
					 (down_s ? down_s : UINT32_MAX);

			if (port->peer == PM_NO_NODE || merit <= best_merit ||
			    pm_link_to_internal_node(db, node, port))
				continue;
			best_node = node;
			best = port;
			best_merit = merit;
		}
	}
	if (best)
		pm_set_alerts(context, best_node, best, pm_port_alerts(best) | LOST);
}

/* True if a switch that nobody has silenced had a way of its own to the rest of the fabric. */
static bool has_unsilenced_entrance(const struct pm_event_context *context,
				    const struct pm_outage *outage)
{
	const struct pm_db *db = context->db;

	for (uint32_t i = 0; i < outage->count; i++) {
		const struct pm_node *node = &db->nodes[outage->nodes[i]];

		if (node->type != PM_NODE_SWITCH || !is_unsilenced(context, node))
			continue;
		PM_FOR_EACH_PORT(port, db, node)
			if (leads_to_present_switch(db, port))
				return true;
	}
	return false;
}

/* A silenced switch covers those behind it, but not others that were lost at the same time. */
static void move_off_silenced_switch(const struct pm_event_context *context,
				     struct pm_outage *outage, const struct pm_node *node,
				     struct pm_port *port)
{
	if (is_unsilenced(context, node) || !has_unsilenced_entrance(context, outage))
		return;
	pm_set_alerts(context, node, port, pm_port_alerts(port) & ~LOST);
	/* It is now as an outage that has no alert yet. */
	for (uint32_t i = 0; i < outage->count; i++)
		outage->found[outage->nodes[i]] = false;
}

static void review_switches(const struct pm_event_context *context)
{
	const struct pm_db *db = context->db;
	struct pm_outage outage = { 0 };

	PM_FOR_EACH_NODE(node, db) {
		struct pm_port *port = node->type == PM_NODE_SWITCH ?
					       pm_port_with_alert(db, node, PM_ALERT_SWITCH_LOST) :
					       NULL;
		bool lost = pm_switch_lost(db, node);

		if (lost && !outage.found && !pm_outage_open(&outage, db))
			return;
		if (port && lost && !outage.found[node - db->nodes]) {
			pm_outage_gather(&outage, db, node);
			move_off_silenced_switch(context, &outage, node, port);
		} else if (port) {
			pm_set_alerts(context, node, port, pm_port_alerts(port) & ~LOST);
		}
	}
	PM_FOR_EACH_NODE(node, db) {
		if (!outage.found || !pm_switch_lost(db, node))
			continue;
		pm_outage_gather(&outage, db, node);
		raise_for(context, &outage);
	}
	pm_outage_close(&outage);
}

void pm_losses_review(const struct pm_event_context *context)
{
	const struct pm_db *db = context->db;

	PM_FOR_EACH_NODE(node, db)
		if (node->flags & PM_NODE_ABSENT)
			review_absent_node(context, node);
	/* The cause comes first among the events. */
	review_switches(context);
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			if (port->cells || !(port->flags & PM_PORT_LINKED))
				follow_link(context, node, port);
}
