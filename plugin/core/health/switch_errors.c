/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "switch_errors.h"

#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/port_alerts.h"

#include "thresholds.h"

#define CABLES_FOR_ALERT 4
#define ALERT PM_BIT(PM_ALERT_SWITCH_ERRORS)
#define DAMAGE_SET (PM_PHYSICAL_SET & ~PM_BIT(PM_LINK_DOWNED))

struct suspect {
	uint64_t own_errors; /* that its own ports counted on those cables */
	uint32_t cables;     /* that are over a threshold */
	bool alerting;
};

/* Whether it has grown at over half a threshold's pace, in the last such part of the window. */
static bool is_half_bad(const struct pm_review *review, const struct pm_port *port, uint32_t parts)
{
	int64_t since_ms =
		review->context.now.wall_ms - (int64_t)(review->config->alert_window_ms / parts);

	PM_FOR_EACH_BIT(alert, port ? PM_DAMAGE_ALERTS : 0)
		if (review->config->alert_at[alert] &&
		    pm_recent_growth_since(port, pm_alert_kinds[alert].counter,
					   parts > 1 ? since_ms / 1000 : 0) >
			    review->config->alert_at[alert] / 2 / parts)
			return true;
	return false;
}

/* Cables that are silenced raise no alert at their switch, and silencing them ends none. */
static bool is_bad(const struct pm_review *review, const struct pm_node *node,
		   const struct pm_port *port, bool alerting)
{
	const struct pm_db *db = review->context.db;
	const struct pm_port *far = pm_port_far_end(db, port);

	if (!port->cells && !(far && far->cells))
		return false;
	if (alerting && pm_cells_get(port->cells, PM_CELL_SWITCH_ERRORS, 0))
		return is_half_bad(review, port, 1) || is_half_bad(review, far, 1);

	pm_set due = pm_over_thresholds(review, node, port) |
		     (far ? pm_over_thresholds(review, &db->nodes[port->peer], far) : 0);

	due &= PM_DAMAGE_ALERTS;
	return due && !pm_link_to_internal_node(db, node, port) &&
	       (alerting || pm_not_silenced(review, node, port, due));
}

static struct suspect examine(const struct pm_review *review, const struct pm_node *node)
{
	const struct pm_db *db = review->context.db;
	struct suspect suspect = { .alerting =
					   pm_port_with_alert(db, node, PM_ALERT_SWITCH_ERRORS) };

	PM_FOR_EACH_PORT(port, db, node) {
		if (!is_bad(review, node, port, suspect.alerting))
			continue;
		suspect.cables++;
		suspect.own_errors = pm_capped_sum(suspect.own_errors,
						   pm_recent_growth_of_all(port, DAMAGE_SET));
	}
	return suspect;
}

/* A cable between two switches counts for just one of them. */
static bool is_likelier(const struct suspect *ours, const struct suspect *theirs)
{
	if (ours->alerting != theirs->alerting)
		return ours->alerting;
	if (ours->cables != theirs->cables)
		return ours->cables > theirs->cables;
	return ours->own_errors != theirs->own_errors ? ours->own_errors > theirs->own_errors :
							ours <= theirs;
}

static bool is_still_failing(const struct pm_review *review, const struct pm_port *port)
{
	/* Its latest errors may yet prove to be those of a link that trained. */
	return port && !pm_cells_ids(port->cells, PM_CELL_OPEN_GROWTH) &&
	       is_half_bad(review, port, 8);
}

/*
 * The alert ends with its last cable, so that cables whose errors are just leaving the window raise
 * no alerts of their own. It ends sooner if only one or two go on failing.
 */
static void review_switch(const struct pm_review *review, const struct suspect *suspects,
			  const struct pm_node *node)
{
	const struct pm_db *db = review->context.db;
	const struct suspect *suspect = &suspects[node - db->nodes];
	struct pm_port *anchor = pm_port_with_alert(db, node, PM_ALERT_SWITCH_ERRORS);
	bool counted[UINT8_MAX + 1] = { false }, failing = false;
	uint32_t cables = 0;

	PM_FOR_EACH_PORT(port, db, node) {
		const struct pm_port *far = pm_port_far_end(db, port);

		if (!is_bad(review, node, port, suspect->alerting) ||
		    (far && !is_likelier(suspect, &suspects[port->peer])))
			continue;
		counted[pm_port_number(db, node, port)] = true;
		failing |= is_still_failing(review, port) || is_still_failing(review, far);
		anchor = anchor ? anchor : port;
		cables++;
	}

	bool active = suspect->alerting ?
			      cables > CABLES_FOR_ALERT / 2 || (cables && !failing) :
			      cables >= CABLES_FOR_ALERT && !(node->flags & PM_NODE_ABSENT);

	PM_FOR_EACH_PORT(port, db, node)
		pm_cells_set(&port->cells, PM_CELL_SWITCH_ERRORS, 0,
			     active && counted[pm_port_number(db, node, port)]);
	if (anchor)
		pm_set_alerts(&review->context, node, anchor,
			      (pm_port_alerts(anchor) & ~ALERT) | (active ? ALERT : 0));
}

void pm_switch_errors_review(const struct pm_review *review)
{
	const struct pm_db *db = review->context.db;
	struct suspect *suspects = NULL;

	PM_FOR_EACH_NODE(node, db) {
		struct suspect suspect = node->type == PM_NODE_SWITCH ? examine(review, node) :
									(struct suspect){ 0 };

		if (!suspect.alerting && suspect.cables < CABLES_FOR_ALERT)
			continue;
		/* A healthy sweep allocates nothing. */
		if (!suspects && !(suspects = calloc(db->node_count, sizeof(*suspects))))
			return;
		suspects[node - db->nodes] = suspect;
	}
	for (uint32_t i = 0; suspects && i < db->node_count; i++)
		if (suspects[i].alerting || suspects[i].cables)
			review_switch(review, suspects, &db->nodes[i]);
	free(suspects);
}
