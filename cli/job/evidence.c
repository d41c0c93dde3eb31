/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "evidence.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/report/ber_text.h"

#include <inttypes.h>

/* At the end of the span. */
static bool is_down(const struct pm_cable *cable)
{
	return cable->condition == PM_CABLE_DOWN && !(cable->end[0].port->flags & PM_PORT_LINKED);
}

static bool grew_by_lower_bound(const struct pm_cable *cable)
{
	for (uint32_t side = 0; side < 2; side++)
		PM_FOR_EACH_BIT(id, cable->end[side].lower_bound & PM_ERROR_SET)
			if (cable->end[side].recent[id])
				return true;
	return false;
}

static struct evidence fault(struct pm_short_text what)
{
	return (struct evidence){ .guilt = GUILT_FAULT, .what = what };
}

static bool has_lost_all_cables(const struct pm_db *db, const struct pm_node *node,
				const struct incidents *incidents, uint32_t *lost)
{
	PM_FOR_EACH_ADAPTER(adapter, db, node) {
		PM_FOR_EACH_PORT(port, db, adapter) {
			*lost += incidents->down_ms[port - db->ports] != 0;
			if (!incidents->down_ms[port - db->ports] && port->flags & PM_PORT_LINKED)
				return false;
		}
	}
	return *lost;
}

/* A host takes all its links down, and counts from 0 afterwards. A cable does neither. */
static struct evidence of_host(const struct pm_port_view *end, const struct incidents *incidents)
{
	struct evidence evidence = { .guilt = GUILT_HOST, .node = end->node };
	const struct pm_db *db = end->db;
	uint32_t lost = 0;

	if (incidents->fate[end->node - db->nodes] == NODE_RESTARTED)
		evidence.what = pm_short_text("rebooted");
	else if (!has_lost_all_cables(db, end->node, incidents, &lost) ||
		 (lost == 1 && incidents->notes[end->port - db->ports] & LINK_CAME_BACK))
		evidence.guilt = GUILT_NONE;
	else
		evidence.what =
			pm_short_text("went down%s", lost == 1 ? ", or its only cable did" : "");
	return evidence;
}

/* A switch that fails explains its hosts' links too, so switches come first. */
static struct evidence of_nodes(const struct pm_cable *cable, const struct incidents *incidents)
{
	const struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	const struct pm_db *db = near->db;

	for (const struct pm_port_view *end = near; end <= far && end->db; end++) {
		enum node_fate fate = incidents->fate[end->node - db->nodes];
		bool lost =
			fate == NODE_LOST || (cable->lost && end->node->flags & PM_NODE_ABSENT &&
					      incidents->down_ms[end->port - db->ports]);

		if (end->node->type == PM_NODE_SWITCH && (fate || lost))
			return (struct evidence){ .guilt = GUILT_FAULT,
						  .node = end->node,
						  .what = pm_short_text(lost ? "was lost" :
									       "restarted") };
	}
	for (const struct pm_port_view *end = near; end <= far && end->db; end++) {
		struct evidence evidence = end->node->type == PM_NODE_SWITCH ?
						   (struct evidence){ 0 } :
						   of_host(end, incidents);

		if (evidence.guilt)
			return evidence;
	}
	return (struct evidence){ 0 };
}

/* An adapter's spare port, or one that was replaced long ago, slows no host that has another. */
static bool is_unused(const struct pm_cable *cable)
{
	const struct pm_port_view *near = &cable->end[0];
	uint64_t since_ms =
		near->db->stat[PM_STAT_TAKEN_MS] - near->db->stat[PM_STAT_ALERT_WINDOW_MS];

	if (!near->peer_node)
		return true;
	if (pm_node_is_adapter(near->db, near->peer_node) &&
	    !pm_host_cables(near->db, near->peer_node).up)
		return false;
	return !(cable->alerts.active &
		 (PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_ADAPTER_DOWN))) &&
	       !(cable->lost && near->peer_node->type == PM_NODE_SWITCH) &&
	       pm_port_when(near->port, PM_CELL_DOWN, 0) < since_ms / 1000;
}

/* A link that is silenced for being down is so on purpose. */
static struct evidence of_downs(const struct pm_cable *cable, const struct incidents *incidents)
{
	size_t port = (size_t)(cable->end[0].port - cable->end[0].db->ports);
	uint8_t notes = incidents->notes[port];

	if (incidents->down_ms[port] || (cable->flaps && !(notes & LINK_DOWN_OTHERWISE)))
		return fault(cable->flaps > 1 ?
				     pm_short_text("went down %" PRIu64 " times", cable->flaps) :
				     pm_short_text("went down"));
	if (notes & LINK_DOWN_AFTERWARDS || cable->alerts.silenced & PM_BIT(PM_ALERT_LINK_DOWN))
		return (struct evidence){ 0 };
	if (is_down(cable) ? !is_unused(cable) : cable->condition == PM_CABLE_INACTIVE)
		return fault(pm_short_text("was %s", pm_condition_name(cable->condition)));
	if (cable->alerts.active & (PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_SWITCH_LOST) |
				    PM_BIT(PM_ALERT_ADAPTER_DOWN)))
		return fault(pm_short_text("was down for part of the time"));
	return (struct evidence){ 0 };
}

static uint64_t errors_of(const struct pm_cable *cable)
{
	return cable->faults - PM_MIN(cable->faults, cable->flaps);
}

/* An alert outlasts its errors by an hour, so it counts only with errors in the span. */
static bool has_errors_that_alert(const struct pm_cable *cable)
{
	pm_set alerts = (cable->alerts.active | cable->alerts.silenced) & ~PM_BIT(PM_ALERT_FLAPS);
	bool alerting = cable->in_switch_errors || alerts & PM_BIT(PM_ALERT_SYMBOL_BER);

	PM_FOR_EACH_BIT(alert, alerts)
		alerting |= pm_alert_kinds[alert].counts;
	return alerting && errors_of(cable);
}

static struct evidence of_signal(const struct pm_cable *cable, const struct incidents *incidents)
{
	bool trained =
		incidents->notes[cable->end[0].port - cable->end[0].db->ports] & LINK_TRAINED;
	pm_set alerts = cable->alerts.active | cable->alerts.silenced;
	const struct pm_port_view *noisier = pm_cable_noisier_end(cable);
	struct evidence evidence = { .guilt = GUILT_FAULT, .stayed_up = true };
	uint64_t errors = errors_of(cable);
	struct pm_short_text count = pm_short_text("had %s%" PRIu64 " error%s",
						   grew_by_lower_bound(cable) ? "at least " : "",
						   errors, errors == 1 ? "" : "s");

	if (cable->end[0].degraded && !(cable->alerts.silenced & PM_BIT(PM_ALERT_DEGRADED))) {
		evidence.what =
			pm_short_text("ran at %s", pm_human_link(&cable->end[0].port->link).text);
	} else if (has_errors_that_alert(cable)) {
		evidence.what = count;
	} else if (alerts & PM_BIT(PM_ALERT_EFFECTIVE_BER)) {
		evidence.what = pm_short_text("had the alert effective_ber");
	} else if (alerts & PM_BIT(PM_ALERT_RAW_BER)) {
		evidence.what = noisier->raw_ber < 0 ? pm_short_text("had the alert raw_ber") :
						       pm_short_text("had a raw BER of %s",
								     pm_human_ber(noisier).text);
	} else if (errors && !trained) {
		evidence.guilt = GUILT_MAYBE;
		evidence.what = pm_short_text("%s, too few for an alert", count.text);
	} else {
		evidence.guilt = cable->swapped ? GUILT_MAYBE : GUILT_NONE;
		evidence.what = pm_short_text("was on the wrong rail");
	}
	return evidence;
}

struct evidence evidence_of(const struct pm_cable *cable, const struct incidents *incidents)
{
	struct evidence node = of_nodes(cable, incidents), signal = of_signal(cable, incidents);

	/* Errors that alert may well be why a host's link went. */
	if (node.guilt)
		return node.guilt == GUILT_HOST && has_errors_that_alert(cable) ?
			       fault(signal.what) :
			       node;

	struct evidence downs = of_downs(cable, incidents);

	return downs.guilt ? downs : signal;
}
