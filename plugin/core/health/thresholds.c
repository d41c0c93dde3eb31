/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "thresholds.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/silences.h"

#define FLAPS PM_BIT(PM_ALERT_FLAPS)
#define UNSTABLE PM_BIT(PM_ALERT_UNSTABLE)

static uint64_t flaps_of_end(const struct pm_port *port)
{
	uint64_t downs = pm_recent_downs(port);

	return downs ? downs - PM_MIN(downs, pm_recent_doubtful_downs(port)) : 0;
}

uint64_t pm_cable_flaps(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);
	uint64_t ours = port->cells ? flaps_of_end(port) : 0;
	uint64_t theirs = far && far->cells ? flaps_of_end(far) : 0;

	return PM_MAX(ours, theirs);
}

/*
 * The switch, or of two switches the one that saw more. Which end that is can change, as when a
 * switch is lost, so an alert stays where it was raised.
 */
static bool holds_flap_alert(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	if (!far || far == port)
		return true;

	bool ours = pm_port_alerts(port) & FLAPS, theirs = pm_port_alerts(far) & FLAPS;

	if (ours != theirs)
		return ours;
	if (!ours && node->type == db->nodes[port->peer].type &&
	    flaps_of_end(port) != flaps_of_end(far))
		return flaps_of_end(port) > flaps_of_end(far);
	return pm_port_leads_cable(db, node, port);
}

/*
 * Errors from when a link went down or came up wait for the proof of a reboot. A host may be long
 * in giving it, and one with no cable up is off. A cable between two switches just
 * failed.
 */
static bool may_be_rebooting(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port)
{
	const struct pm_node *peer = pm_node_at(db, port->peer);
	const struct pm_node *host = node->type == PM_NODE_SWITCH ? peer : node;
	const struct pm_port *far = pm_port_far_end(db, port);
	bool patient = !pm_port_noted(port, PM_NOTE_NO_BOOT);

	if (!far)
		return false;
	if (port->flags & PM_PORT_LINKED)
		return (patient || !peer->unanswered_tries) &&
		       (pm_link_has_changed(port) || pm_link_has_changed(far));
	if (host->type == PM_NODE_SWITCH)
		return false;

	return patient || !pm_host_cables(db, host).up;
}

uint64_t pm_certain_growth(const struct pm_review *review, const struct pm_node *node,
			   const struct pm_port *port, uint8_t id)
{
	uint64_t growth = review->counts_partial ? 0 : pm_recent_growth(port, id);

	if (growth && may_be_rebooting(review->context.db, node, port))
		growth -= PM_MIN(growth, pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, id));
	return growth;
}

static pm_set unstable_if_due(const struct pm_review *review, const struct pm_node *node,
			      const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);
	uint32_t flaps = pm_flaps_in_a_day(port);

	if (!review->config->alert_at[PM_ALERT_FLAPS] || !far)
		return 0;
	if (pm_port_alerts(port) & UNSTABLE)
		return flaps > PM_UNSTABLE_FLAPS / 2 ? UNSTABLE : 0;
	return flaps >= PM_UNSTABLE_FLAPS && !(pm_port_alerts(far) & UNSTABLE) &&
			       pm_port_leads_cable(db, node, port) ?
		       UNSTABLE :
		       0;
}

pm_set pm_over_thresholds(const struct pm_review *review, const struct pm_node *node,
			  const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	uint64_t recent[PM_COUNTERS] = { 0 };
	pm_set before = pm_port_alerts(port), now = 0;

	pm_recent_sum(port, recent);
	recent[PM_LINK_DOWNED] = holds_flap_alert(db, node, port) ? pm_cable_flaps(db, port) : 0;
	/* Downs that a reboot may yet explain raise no alert, and end none either. */
	if (before & FLAPS && holds_flap_alert(db, node, port))
		recent[PM_LINK_DOWNED] = PM_MAX(recent[PM_LINK_DOWNED], pm_recent_downs(port));
	for (uint32_t alert = 0; alert < PM_ALERTS; alert++) {
		uint64_t threshold = review->config->alert_at[alert];
		uint8_t id = pm_alert_kinds[alert].counter;
		uint64_t growth = recent[id];

		if (!threshold || !growth)
			continue;
		/* It clears at half, so a rate near the threshold gives one alert and not many. */
		if (before & PM_BIT(alert)) {
			now |= growth > threshold / 2 ? PM_BIT(alert) : 0;
			continue;
		}
		if (alert != PM_ALERT_FLAPS && review->counts_partial)
			continue;
		if (alert != PM_ALERT_FLAPS && may_be_rebooting(db, node, port))
			growth -=
				PM_MIN(growth, pm_cells_get(port->cells, PM_CELL_OPEN_GROWTH, id));
		now |= growth >= threshold ? PM_BIT(alert) : 0;
	}
	return now | unstable_if_due(review, node, port);
}

pm_set pm_not_silenced(const struct pm_review *review, const struct pm_node *node,
		       const struct pm_port *port, pm_set alerts)
{
	PM_FOR_EACH_BIT(alert, alerts)
		if (pm_silenced_at(review->context.db, node, port, alert,
				   review->context.now.wall_ms))
			alerts &= ~PM_BIT(alert);
	return alerts;
}

struct excess {
	uint32_t alert;
	double times_threshold;
};

static struct excess furthest_over(const struct pm_review *review, const struct pm_port *port,
				   pm_set alerts)
{
	uint64_t recent[PM_COUNTERS] = { 0 };
	struct excess most = { 0 };

	pm_recent_sum(port, recent);
	PM_FOR_EACH_BIT(alert, alerts) {
		double times = (double)recent[pm_alert_kinds[alert].counter] /
			       (double)review->config->alert_at[alert];

		if (times > most.times_threshold)
			most = (struct excess){ alert, times };
	}
	return most;
}

/*
 * Of the alerts that are due at a port, drops the new ones for damage that its cable already has an
 * alert for, or else all but the cable's worst. One that is silenced does not stand for one that
 * would count.
 */
static pm_set keep_one_damage_alert(const struct pm_review *review, const struct pm_node *node,
				    const struct pm_port *port, pm_set due)
{
	const struct pm_db *db = review->context.db;
	pm_set fresh = due & PM_DAMAGE_ALERTS & ~pm_port_alerts(port),
	       standing = due & PM_DAMAGE_ALERTS & ~fresh;

	if (!fresh)
		return due;

	const struct pm_port *far = pm_port_far_end(db, port);
	pm_set far_fresh = 0;

	if (far) {
		const struct pm_node *peer = &db->nodes[port->peer];
		pm_set far_due = pm_over_thresholds(review, peer, far) & PM_DAMAGE_ALERTS;

		standing |= far_due & pm_port_alerts(far);
		far_fresh = pm_port_lost(db, peer, far) ? 0 : far_due & ~pm_port_alerts(far);
	}
	due &= ~fresh;

	pm_set heard = pm_not_silenced(review, node, port, fresh);

	if (heard) {
		fresh = heard;
		far_fresh = pm_not_silenced(review, node, port, far_fresh);
		standing = pm_not_silenced(review, node, port, standing);
	}
	if (standing)
		return due;

	struct excess ours = furthest_over(review, port, fresh);

	/* The far end raises it in its own turn. */
	if (far_fresh &&
	    furthest_over(review, far, far_fresh).times_threshold > ours.times_threshold)
		return due;
	return due | PM_BIT(ours.alert);
}

pm_set pm_counter_alerts(const struct pm_review *review, const struct pm_node *node,
			 const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);
	pm_set due = pm_over_thresholds(review, node, port);

	/* link_flaps takes the place of link_unstable. It may be at the far end. */
	if (due & UNSTABLE &&
	    (due & FLAPS ||
	     (far && pm_over_thresholds(review, &db->nodes[port->peer], far) & FLAPS)))
		due &= ~UNSTABLE;
	if (pm_cable_in_switch_errors(db, port))
		due &= ~PM_DAMAGE_ALERTS;
	return keep_one_damage_alert(review, node, port, due);
}

void pm_excuse_remote_errors(struct pm_db *db)
{
	uint64_t damage = 0;

	/* An adapter passes no packet on. */
	PM_FOR_EACH_NODE(node, db)
		if (node->type != PM_NODE_CA)
			PM_FOR_EACH_PORT(port, db, node)
				damage = pm_capped_sum(
					damage,
					pm_recent_growth_of_all(
						port, PM_PHYSICAL_SET & ~PM_BIT(PM_LINK_DOWNED)));
	/* By half, since a later hop may be read some time after the cable. */
	for (uint32_t i = 0; damage && i < db->port_count; i++)
		if (pm_recent_growth(&db->ports[i], PM_RCV_REMOTE_ERR) / 2 <= damage)
			pm_recent_cap(&db->ports[i], PM_RCV_REMOTE_ERR, 0);
}
