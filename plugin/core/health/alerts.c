/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alerts.h"

#include "losses.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/silences.h"
#include "reboots.h"

/* One lost request is not a silent node. */
#define TRIES_FOR_ALERT 2

/* Fewer silent nodes than this may well be their own fault, even if they are all that there are. */
#define MANY_SILENT 3

#define FLAPS PM_BIT(PM_ALERT_FLAPS)

struct review {
	struct pm_event_context context;
	const struct pm_config *config;
	bool nobody_answers;
};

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

bool pm_nobody_answers(const struct pm_db *db)
{
	uint32_t silent = 0, answering = 0;

	PM_FOR_EACH_NODE(node, db) {
		if (node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED))
			continue;
		silent += node->unanswered_tries != 0;
		answering += node->unanswered_tries == 0;
	}
	/* Our own adapter answers without the wire. */
	return silent >= MANY_SILENT && answering <= 1;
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

static pm_set over_thresholds(const struct review *review, const struct pm_node *node,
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
		uint64_t growth = recent[pm_alert_kinds[alert].counter];

		/* It clears at half, so a rate near the threshold gives one alert and not many. */
		if (threshold &&
		    (before & PM_BIT(alert) ? growth > threshold / 2 : growth >= threshold))
			now |= PM_BIT(alert);
	}
	return now;
}

static pm_set not_silenced(const struct review *review, const struct pm_node *node,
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

static struct excess furthest_over(const struct review *review, const struct pm_port *port,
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
static pm_set keep_one_damage_alert(const struct review *review, const struct pm_node *node,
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
		pm_set far_due = over_thresholds(review, peer, far) & PM_DAMAGE_ALERTS;

		standing |= far_due & pm_port_alerts(far);
		far_fresh = pm_port_lost(db, peer, far) ? 0 : far_due & ~pm_port_alerts(far);
	}
	due &= ~fresh;

	pm_set heard = not_silenced(review, node, port, fresh);

	if (heard) {
		fresh = heard;
		far_fresh = not_silenced(review, node, port, far_fresh);
		standing = not_silenced(review, node, port, standing);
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

/* Full in one reading is no fault yet: our clear, or the master's, may be about to come. */
static bool is_stuck(const struct review *review, const struct pm_node *node,
		     const struct pm_port *port, pm_set active)
{
	pm_set full = pm_port_full(review->context.db, port),
	       watched = PM_PHYSICAL_SET | PM_FEC_SET;

	/* The rate that filled them has its own alert. */
	if (active & PM_BIT(PM_ALERT_RAW_BER))
		full &= ~PM_FEC_SET;
	if (!full || node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED))
		return false;
	for (uint32_t alert = 0; alert < PM_ALERTS; alert++)
		if (review->config->alert_at[alert])
			watched |= PM_BIT(pm_alert_kinds[alert].counter);
	if (review->config->clears != PM_CLEARS_NEVER &&
	    !(pm_port_alerts(port) & PM_BIT(PM_ALERT_COUNTER_STUCK)))
		full &= pm_cells_get(port->cells, PM_CELL_STILL_FULL, 0) &
			~pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0) &
			~pm_cells_get(port->cells, PM_CELL_CLEAR_SENT, 0);
	return full & watched;
}

static bool is_down_and_expected(const struct review *review, const struct pm_node *node,
				 const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;

	if (port->flags & PM_PORT_LINKED || !pm_port_leads_cable(db, node, port) ||
	    pm_port_lost(db, node, port))
		return false;
	return review->config->alert_host_links ||
	       (node->type == PM_NODE_SWITCH && db->nodes[port->peer].type == PM_NODE_SWITCH);
}

/* The alerts that follow from how the port is now, whatever it has counted lately. */
static pm_set alerts_of_state(const struct review *review, const struct pm_node *node,
			      const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	pm_set active = 0;

	if (review->config->alert_degraded && pm_port_degraded(db, port) &&
	    pm_port_leads_cable(db, node, port))
		active |= PM_BIT(PM_ALERT_DEGRADED);
	if (is_down_and_expected(review, node, port))
		active |= PM_BIT(PM_ALERT_LINK_DOWN);
	if (db->fec_count && pm_ber_alerts(db, port, review->config->alert_raw_ber,
					   pm_port_alerts(port) & PM_BIT(PM_ALERT_RAW_BER),
					   review->context.now.wall_ms))
		active |= PM_BIT(PM_ALERT_RAW_BER);
	if (port->cells && is_stuck(review, node, port, active))
		active |= PM_BIT(PM_ALERT_COUNTER_STUCK);
	return active;
}

/* By its counters, since the far end may not have been reviewed yet. */
static bool far_end_flaps(const struct review *review, const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);

	return far && over_thresholds(review, &db->nodes[port->peer], far) & FLAPS;
}

static void review_port(const struct review *review, const struct pm_node *node,
			struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *peer = pm_port_peer(db, port);
	pm_set active = alerts_of_state(review, node, port);

	/* It may come back with a new cable, which the old one's rate must not accuse. */
	if (port->link.state == PM_LINK_DOWN && !(active & PM_BIT(PM_ALERT_RAW_BER)))
		pm_fec_drop_rate(review->context.db, port);
	if (port->cells || (peer && peer->cells))
		active |= keep_one_damage_alert(review, node, port,
						over_thresholds(review, node, port));
	if (!active && !port->cells)
		return;

	pm_set before = pm_port_alerts(port);

	/* A cable that flaps is often down, and that is the same fault. */
	if (active & PM_BIT(PM_ALERT_LINK_DOWN) && (active & FLAPS || far_end_flaps(review, port)))
		active &= ~PM_BIT(PM_ALERT_LINK_DOWN);
	/* A cable that is bad enough to take its switch away keeps its alerts, but gets no more. */
	if (pm_port_lost(db, node, port))
		active &= before;
	pm_set_alerts(&review->context, node, port,
		      active | (before & PM_BIT(PM_ALERT_SWITCH_LOST)));
	pm_cells_trim(&port->cells);
}

/* An alert from a state file stands until our first sweep has tried the node. */
static bool is_still_silent(const struct pm_db *db, const struct pm_node *node)
{
	if (node->unanswered_tries || node->flags & PM_NODE_ABSENT || db->stat[PM_STAT_SWEEPS])
		return node->unanswered_tries;
	PM_FOR_EACH_PORT(port, db, node)
		if (port->flags & PM_PORT_WATCHED)
			return false;
	return true;
}

static void review_node(const struct review *review, struct pm_node *node)
{
	const struct pm_db *db = review->context.db;
	bool before = node->flags & PM_NODE_ALERT;
	bool may_have_moved = db->topology_lags && !(node->flags & PM_NODE_REDISCOVERED);
	bool active = review->config->alert_silent && !(node->flags & PM_NODE_IGNORED) &&
		      (before ? is_still_silent(db, node) :
				node->unanswered_tries >= TRIES_FOR_ALERT &&
					!review->nobody_answers && !may_have_moved);

	if (active != before) {
		node->flags ^= PM_NODE_ALERT;
		pm_emit_alert(&review->context, node, pm_alert_port_of(db, node), PM_ALERT_SILENT,
			      active);
	}
	PM_FOR_EACH_PORT(port, db, node)
		review_port(review, node, port);
}

void pm_alerts_review(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		      const struct pm_observer *observer)
{
	struct review review = { { db, now, observer }, config, pm_nobody_answers(db) };

	db->stat[PM_STAT_ALERT_WINDOW_MS] = config->alert_window_ms;
	pm_recent_expire_all(db, now.wall_ms);
	pm_losses_review(&review.context);
	/* A threshold of 1 asks to hear of every down, at once. */
	pm_reboots_review(&review.context, config->alert_at[PM_ALERT_FLAPS] != 1);
	PM_FOR_EACH_NODE(node, db)
		review_node(&review, node);
}

void pm_alerts_review_cable(struct pm_db *db, const struct pm_config *config, struct pm_time now,
			    const struct pm_observer *observer, const struct pm_node *node,
			    struct pm_port *port)
{
	const struct review review = { { db, now, observer }, config, false };
	struct pm_port *far = pm_port_far_end(db, port);

	pm_recent_expire(port, now.wall_ms, config->alert_window_ms);
	if (far)
		pm_recent_expire(far, now.wall_ms, config->alert_window_ms);
	review_port(&review, node, port);
	if (far)
		review_port(&review, &db->nodes[port->peer], far);
}

void pm_alerts_uncover(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		       const struct pm_observer *observer)
{
	const struct review review = { { db, now, observer }, config, false };

	pm_recent_expire_all(db, now.wall_ms);
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (!port->cells || pm_port_lost(db, node, port))
				continue;

			pm_set due = over_thresholds(&review, node, port) & PM_DAMAGE_ALERTS;

			pm_set_alerts(&review.context, node, port,
				      pm_port_alerts(port) |
					      keep_one_damage_alert(&review, node, port, due));
		}
	}
}

static void ignore_event(void *context, struct pm_db *db, const struct pm_event *event)
{
	(void)context, (void)db, (void)event;
}

void pm_alerts_complete(struct pm_db *db)
{
	/* Nothing says when these began, and a counter that is full in a snapshot has stayed so. */
	const struct pm_config config = { .clears = PM_CLEARS_NEVER };
	const struct review review = { { db, { 0 }, &(struct pm_observer){ ignore_event, NULL } },
				       &config,
				       false };

	pm_losses_review(&review.context);
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			pm_set_alerts(&review.context, node, port,
				      pm_port_alerts(port) | alerts_of_state(&review, node, port));
}
