/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/alerts.h"

#include "alarms.h"
#include "ber_alerts.h"
#include "cable_warnings.h"
#include "hosts.h"
#include "losses.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/health/subnet_managers.h"
#include "reboots.h"
#include "switch_errors.h"
#include "thresholds.h"

/* One lost request is not a silent node. */
#define TRIES_FOR_ALERT 2

/* Fewer silent nodes than this may well be their own fault, even if they are all that there are. */
#define MANY_SILENT 3

#define FLAPPING (PM_BIT(PM_ALERT_FLAPS) | PM_BIT(PM_ALERT_UNSTABLE))

/* These are raised and cleared by reviews of their own. */
#define OF_WIDER_CAUSES \
	(PM_BIT(PM_ALERT_SWITCH_LOST) | PM_BIT(PM_ALERT_SWITCH_ERRORS) | \
	 PM_BIT(PM_ALERT_WRONG_RAIL) | PM_BIT(PM_ALERT_NO_MASTER) | PM_BIT(PM_ALERT_STANDBY_LOST))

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

/* Full in one reading is no fault yet: our clear, or the master's, may be about to come. */
static bool is_stuck(const struct pm_review *review, const struct pm_node *node,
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

static bool is_down_and_expected(const struct pm_review *review, const struct pm_node *node,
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
static pm_set alerts_of_state(const struct pm_review *review, const struct pm_node *node,
			      const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	pm_set active = 0;

	if (review->config->alert_degraded && pm_port_degraded(db, port) &&
	    pm_port_leads_cable(db, node, port))
		active |= PM_BIT(PM_ALERT_DEGRADED);
	if (is_down_and_expected(review, node, port))
		active |= PM_BIT(PM_ALERT_LINK_DOWN);
	if (db->fec_count || port->cells)
		active |= pm_bers_over_thresholds(review, node, port);
	if (review->config->vendor_queries == PM_VENDOR_ALWAYS)
		active |= pm_alarms_due(db, node, port);
	if (port->cells && is_stuck(review, node, port, active))
		active |= PM_BIT(PM_ALERT_COUNTER_STUCK);
	return active;
}

/* By its counters, since the far end may not have been reviewed yet. */
static pm_set flapping_at_far_end(const struct pm_review *review, const struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);

	return far ? pm_over_thresholds(review, &db->nodes[port->peer], far) & FLAPPING : 0;
}

/* A cable that flaps is often down, and that is the same fault. */
static pm_set without_downs_of_flaps(const struct pm_review *review, struct pm_port *port,
				     pm_set active)
{
	pm_set flapping = (active & FLAPPING) | flapping_at_far_end(review, port);

	if (flapping)
		active &= ~PM_BIT(PM_ALERT_LINK_DOWN);
	if (flapping & PM_BIT(PM_ALERT_FLAPS)) {
		active &= ~PM_BIT(PM_ALERT_ADAPTER_DOWN) | pm_port_alerts(port);
		/* Or link_unstable would follow link_flaps, for the same flaps. */
		pm_cells_drop(port->cells, PM_BIT(PM_CELL_FLAPPED), UINT32_MAX);
	}
	return active;
}

static void review_port(const struct pm_review *review, const struct pm_node *node,
			struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *peer = pm_port_peer(db, port);
	pm_set active = alerts_of_state(review, node, port);

	/* It may come back with a new cable, which the old one's rate must not accuse. */
	if (port->link.state == PM_LINK_DOWN && !(active & PM_FEC_ALERTS))
		pm_fec_drop_rate(review->context.db, port);
	if (port->cells || (peer && peer->cells))
		active |= pm_counter_alerts(review, node, port);
	active = pm_keep_one_warning(review, node, port, active);
	if (!active && !port->cells)
		return;
	/* With alert_down_host_links, link_down has told of it already. */
	if (!review->config->alert_host_links && pm_adapter_is_down(review, node, port))
		active |= PM_BIT(PM_ALERT_ADAPTER_DOWN);

	pm_set before = pm_port_alerts(port);

	active = pm_link_to_internal_node(db, node, port) ?
			 0 :
			 without_downs_of_flaps(review, port, active);
	/* A cable that is bad enough to take its switch away keeps its alerts, but gets no more. */
	if (pm_port_lost(db, node, port))
		active &= before;
	pm_set_alerts(&review->context, node, port, active | (before & OF_WIDER_CAUSES));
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

static void review_node(const struct pm_review *review, struct pm_node *node)
{
	const struct pm_db *db = review->context.db;
	bool before = node->flags & PM_NODE_ALERT;
	bool may_have_moved = db->topology_lags && !(node->flags & PM_NODE_REDISCOVERED);
	bool active =
		review->config->alert_silent && !(node->flags & PM_NODE_IGNORED) &&
		(before ? is_still_silent(db, node) :
			  node->unanswered_tries >= TRIES_FOR_ALERT && !review->nobody_answers &&
				  !may_have_moved && !pm_node_is_internal(db, node));

	if (active != before) {
		node->flags ^= PM_NODE_ALERT;
		pm_emit_alert(&review->context, node, pm_alert_port_of(db, node), PM_ALERT_SILENT,
			      active);
	}
	PM_FOR_EACH_PORT(port, db, node)
		review_port(review, node, port);
}

static void review_all(const struct pm_review *review)
{
	struct pm_db *db = review->context.db;

	db->stat[PM_STAT_ALERT_WINDOW_MS] = review->config->alert_window_ms;
	pm_recent_expire_all(db, review->context.now.wall_ms);
	pm_cluster_update(db);
	pm_rails_review(&review->context);
	pm_losses_review(&review->context);
	pm_cluster_update(db);
	/* A threshold of 1 asks to hear of every down, at once. */
	pm_reboots_review(&review->context, review->config->alert_at[PM_ALERT_FLAPS] != 1);
	if (!review->counts_partial) {
		pm_excuse_remote_errors(db);
		pm_switch_errors_review(review);
		pm_sms_review_alerts(&review->context);
	}
	PM_FOR_EACH_NODE(node, db)
		review_node(review, node);
}

void pm_alerts_review(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		      const struct pm_observer *observer)
{
	review_all(&(struct pm_review){ .context = { db, now, observer },
					.config = config,
					.nobody_answers = pm_nobody_answers(db) });
}

void pm_alerts_review_topology(struct pm_db *db, const struct pm_config *config, struct pm_time now,
			       const struct pm_observer *observer)
{
	/* A sweep is due at once then, and only its end brings the other manager's alerts. */
	if (db->inherited)
		return;
	review_all(&(struct pm_review){ .context = { db, now, observer },
					.config = config,
					.nobody_answers = pm_nobody_answers(db),
					.counts_partial = true });
}

void pm_alerts_review_between_sweeps(struct pm_db *db, const struct pm_config *config,
				     struct pm_time now, const struct pm_observer *observer)
{
	const struct pm_review review = { .context = { db, now, observer },
					  .config = config,
					  .nobody_answers = pm_nobody_answers(db),
					  .between_sweeps = true };

	pm_recent_expire_all(db, now.wall_ms);
	pm_cluster_update(db);
	pm_switch_errors_review(&review);
	PM_FOR_EACH_NODE(node, db)
		review_node(&review, node);
}

void pm_alerts_uncover(struct pm_db *db, const struct pm_config *config, struct pm_time now,
		       const struct pm_observer *observer)
{
	const struct pm_review review = { .context = { db, now, observer }, .config = config };

	pm_recent_expire_all(db, now.wall_ms);
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			if (!port->cells || pm_port_lost(db, node, port) ||
			    pm_link_to_internal_node(db, node, port))
				continue;

			pm_set_alerts(&review.context, node, port,
				      pm_port_alerts(port) |
					      (pm_counter_alerts(&review, node, port) &
					       PM_DAMAGE_ALERTS));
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
	const struct pm_observer nobody = { ignore_event, NULL };
	const struct pm_review review = { .context = { db, { 0 }, &nobody }, .config = &config };

	pm_losses_review(&review.context);
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			pm_set_alerts(&review.context, node, port,
				      pm_port_alerts(port) | alerts_of_state(&review, node, port));
}
