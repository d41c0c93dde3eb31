/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/cables.h"

#include <stdlib.h>
#include <string.h>

#include "losses.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/view.h"

/* How soon a cable needs a person. */
enum urgency { FINE, SILENCED, HOST_OFF, NOTABLE, WARNING, CRITICAL, OF_SWITCH };

static const char *const sort_names[PM_CABLE_SORTS] = { "errors", "congestion", "load", "ber" };

bool pm_cable_sort_parse(const char *name, enum pm_cable_sort *sort, struct pm_error *error)
{
	*sort = PM_BY_ERRORS;
	if (!name || !*name)
		return true;
	for (; *sort < PM_CABLE_SORTS; ++*sort)
		if (!strcmp(name, sort_names[*sort]))
			return true;
	return pm_fail(error, "cannot sort by \"%s\": use errors, congestion, load or ber", name);
}

const char *pm_cable_sort_name(enum pm_cable_sort sort)
{
	return sort_names[sort];
}

const char *pm_condition_name(enum pm_condition condition)
{
	static const char *const names[PM_CONDITIONS] = {
		"ok",	    "sm",	"stale",  "inactive", "stuck", "alarm",
		"miswired", "degraded", "errors", "flapping", "down",
	};

	return names[condition];
}

static pm_set counters_that_alert(pm_set alerts)
{
	pm_set counters = 0;

	PM_FOR_EACH_BIT(alert, alerts)
		if (pm_alert_kinds[alert].counts)
			counters |= PM_BIT(pm_alert_kinds[alert].counter);
	return counters;
}

/* Adds all but flaps, which belong to the whole cable. True if the end is stale or inactive. */
static bool judge_end(struct pm_cable *cable, const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	struct pm_port_verdict found = pm_judge_port(db, node, port);
	enum pm_port_trouble trouble = pm_port_trouble(db, node, port);
	pm_set counters = PM_PHYSICAL_SET | counters_that_alert(found.active | found.silenced);

	cable->faults = pm_capped_sum(
		cable->faults, pm_recent_growth_of_all(port, counters & ~PM_BIT(PM_LINK_DOWNED)));
	cable->alerts.active |= found.active;
	cable->alerts.silenced |= found.silenced;
	if (trouble != PM_PORT_FINE)
		cable->trouble_silenced = pm_trouble_silenced(db, node, port, trouble);
	return trouble != PM_PORT_FINE;
}

static enum pm_condition condition_of(const struct pm_cable *cable, const struct pm_port *port,
				      bool troubled)
{
	pm_set alerts = cable->alerts.active | cable->alerts.silenced;

	if (port->peer != PM_NO_NODE && !(port->flags & PM_PORT_LINKED))
		return PM_CABLE_DOWN;
	if (cable->flaps > 1 || alerts & (PM_BIT(PM_ALERT_FLAPS) | PM_BIT(PM_ALERT_UNSTABLE)))
		return PM_CABLE_FLAPPING;
	/* In a span of history, it may have come back since. */
	if (alerts & (PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_SWITCH_LOST) |
		      PM_BIT(PM_ALERT_ADAPTER_DOWN)))
		return PM_CABLE_DOWN;
	if (cable->faults || alerts & PM_BER_ALERTS)
		return PM_CABLE_ERRORS;
	if (cable->degraded)
		return PM_CABLE_DEGRADED;
	if (alerts & PM_BIT(PM_ALERT_WRONG_RAIL) || cable->swapped)
		return PM_CABLE_MISWIRED;
	if (alerts & PM_ALARMS)
		return PM_CABLE_ALARM;
	if (alerts & PM_BIT(PM_ALERT_COUNTER_STUCK))
		return PM_CABLE_STUCK;
	if (troubled && port->link.state != PM_LINK_ACTIVE)
		return PM_CABLE_INACTIVE;
	if (troubled || alerts & PM_BIT(PM_ALERT_SILENT))
		return PM_CABLE_STALE;
	if (alerts & (PM_BIT(PM_ALERT_NO_MASTER) | PM_BIT(PM_ALERT_STANDBY_LOST)))
		return PM_CABLE_SM;
	/* Any alert that is left has outlived its cause, and the next sweep will end it. */
	return alerts ? PM_CABLE_ERRORS : PM_CABLE_OK;
}

/* NULL also for a port that is cabled to itself. */
static const struct pm_port *other_end(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	return far == port ? NULL : far;
}

/* Fills in what is wrong with the cable. That needs no views, which take much longer. */
static void judge_cable(struct pm_cable *cable, const struct pm_db *db,
			const struct pm_ranked *ranked)
{
	const struct pm_node *node = &db->nodes[ranked->node];
	const struct pm_port *port = &db->ports[ranked->port], *peer = other_end(db, port);

	cable->faults = cable->flaps = pm_cable_flaps(db, port);
	cable->alerts = (struct pm_port_verdict){ 0 };
	cable->degraded = pm_port_degraded(db, port);
	cable->lost = pm_port_lost(db, node, port);
	cable->trouble_silenced = false;
	cable->in_switch_errors = pm_cable_in_switch_errors(db, port);
	cable->swapped = peer && pm_swapped_with(db, &db->nodes[port->peer]);

	bool troubled = judge_end(cable, db, node, port);

	if (peer)
		troubled |= judge_end(cable, db, &db->nodes[port->peer], peer);
	cable->condition = condition_of(cable, port, troubled);
}

/* Adds the views of both ends to a cable that has been judged, and the sums that need them. */
static void view_ends(struct pm_cable *cable, const struct pm_db *db,
		      const struct pm_ranked *ranked)
{
	struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	const struct pm_port *port = &db->ports[ranked->port], *peer = other_end(db, port);
	uint64_t counted_flaps;

	pm_port_view(near, db, &db->nodes[ranked->node], port);
	if (peer)
		pm_port_view(far, db, &db->nodes[port->peer], peer);
	else
		*far = pm_unknown_port;
	if (far->node->flags & PM_NODE_IGNORED)
		far->stale = false;

	counted_flaps = PM_MAX(near->recent[PM_LINK_DOWNED], far->recent[PM_LINK_DOWNED]);
	cable->recent = pm_capped_sum(near->recent_errors, far->recent_errors);
	if (cable->flaps > counted_flaps)
		cable->recent = pm_capped_sum(cable->recent, cable->flaps - counted_flaps);
	cable->total = pm_capped_sum(pm_port_errors(near), pm_port_errors(far));
	cable->utilisation = PM_MAX(near->utilisation, far->utilisation);
}

void pm_cable_at(struct pm_cable *cable, const struct pm_db *db, const struct pm_node *node,
		 const struct pm_port *port)
{
	const struct pm_ranked at = { .node = (uint32_t)(node - db->nodes),
				      .port = (uint32_t)(port - db->ports) };

	judge_cable(cable, db, &at);
	view_ends(cable, db, &at);
}

void pm_cable_view(struct pm_cable *cable, const struct pm_ranking *ranking, uint32_t row)
{
	judge_cable(cable, ranking->db, &ranking->worst[row]);
	view_ends(cable, ranking->db, &ranking->worst[row]);
	cable->sort = ranking->sort;
}

static enum urgency urgency_of(const struct pm_cable *cable)
{
	if (cable->alerts.active & (PM_BIT(PM_ALERT_SWITCH_LOST) | PM_BIT(PM_ALERT_SWITCH_ERRORS)))
		return OF_SWITCH;
	if (cable->alerts.active)
		return pm_severity_of(cable->alerts.active) == PM_CRITICAL ? CRITICAL : WARNING;
	if (cable->condition == PM_CABLE_OK)
		return FINE;
	if (cable->alerts.silenced || cable->trouble_silenced)
		return SILENCED;
	return cable->condition == PM_CABLE_DOWN && !cable->lost && !cable->faults ? HOST_OFF :
										     NOTABLE;
}

const struct pm_port_view *pm_cable_noisier_end(const struct pm_cable *cable)
{
	return &cable->end[cable->end[1].raw_ber > cable->end[0].raw_ber];
}

static int worst_first(const void *left, const void *right, void *sort)
{
	const struct pm_ranked *a = left, *b = right;
	bool figure_leads = *(const enum pm_cable_sort *)sort != PM_BY_ERRORS;

	if (a->figure != b->figure && (figure_leads || a->urgency == b->urgency))
		return a->figure > b->figure ? -1 : 1;
	if (a->urgency != b->urgency)
		return a->urgency > b->urgency ? -1 : 1;
	if (a->degraded != b->degraded)
		return a->degraded ? -1 : 1;
	if (a->urgency != FINE && a->raw_ber != b->raw_ber)
		return a->raw_ber > b->raw_ber ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->condition != b->condition)
		return a->condition > b->condition ? -1 : 1;
	return (a->port > b->port) - (a->port < b->port);
}

/*
 * Fills in the keys of a cable that has been judged. False if it comes after "cutoff", which may
 * be NULL. Views are made only where the other keys leave the cable a chance.
 */
static bool score(struct pm_ranked *ranked, struct pm_cable *cable, const struct pm_db *db,
		  enum pm_cable_sort sort, const struct pm_ranked *cutoff)
{
	const struct pm_port *port = &db->ports[ranked->port], *peer = other_end(db, port);
	float near_ber = pm_port_raw_ber(db, port), far_ber = peer ? pm_port_raw_ber(db, peer) : -1;

	ranked->urgency = (uint8_t)urgency_of(cable);
	ranked->condition = (uint8_t)cable->condition;
	ranked->degraded = cable->degraded;
	ranked->raw_ber = PM_MAX(near_ber, far_ber);
	if (sort == PM_BY_ERRORS || sort == PM_BY_BER) {
		ranked->figure = sort == PM_BY_BER ? ranked->raw_ber : (double)cable->faults;
		/* The most that it could be: error totals are kept in cells. */
		ranked->total = port->cells || (peer && peer->cells) ? UINT64_MAX : 0;
		if (cutoff && worst_first(ranked, cutoff, &sort) > 0)
			return false;
	}
	view_ends(cable, db, ranked);
	ranked->total = cable->total;
	if (sort == PM_BY_LOAD)
		ranked->figure = cable->utilisation;
	else if (sort == PM_BY_CONGESTION)
		ranked->figure =
			PM_MAX(pm_waiting_rank(&cable->end[0]), pm_waiting_rank(&cable->end[1]));
	return !cutoff || worst_first(ranked, cutoff, &sort) < 0;
}

static void keep_worst(struct pm_ranking *ranking, uint32_t limit)
{
	qsort_r(ranking->worst, ranking->count, sizeof(*ranking->worst), worst_first,
		&ranking->sort);
	ranking->count = PM_MIN(ranking->count, limit);
}

static bool has_alert(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	return pm_port_present_alerts(db, port) ||
	       (node->flags & PM_NODE_ALERT && port == pm_alert_port_of(db, node));
}

static bool has_faults(const struct pm_db *db, const struct pm_port *port)
{
	return pm_recent_growth_of_all(port, PM_PHYSICAL_SET & ~PM_BIT(PM_LINK_DOWNED)) ||
	       pm_cable_flaps(db, port);
}

/*
 * True for the one port that stands for a cable in the ranking. A cable between nodes that are not
 * listed counts only if it alerts or was lost with a switch; a port with no cable, only if faulty.
 */
static bool stands_for_cable(const struct pm_db *db, const struct pm_node *node,
			     const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	if (!pm_port_leads_cable(db, node, port))
		return !far && (has_alert(db, node, port) ||
				(port->cells && pm_node_listed(db, node) && has_faults(db, port)));

	const struct pm_node *peer = &db->nodes[port->peer];

	if (pm_link_to_internal_node(db, node, port))
		return has_alert(db, node, port);
	return pm_node_listed(db, node) || pm_node_listed(db, peer) ||
	       pm_port_lost(db, node, port) || has_alert(db, node, port) ||
	       (far && has_alert(db, peer, far));
}

static bool is_chosen(const struct pm_db *db, const bool *chosen, const struct pm_port *port)
{
	const struct pm_port *far = chosen ? pm_port_far_end(db, port) : NULL;

	return !chosen || chosen[port - db->ports] || (far && chosen[far - db->ports]);
}

/* Candidates gather in twice the limit's room, and are cut back to the limit when that is full. */
bool pm_cables_find(struct pm_ranking *ranking, const struct pm_db *db,
		    const struct pm_cable_query *query, struct pm_error *error)
{
	uint32_t limit = query->limit ? PM_MIN(query->limit, db->port_count) : db->port_count;
	uint32_t room = PM_MIN(2 * limit, db->port_count) + 1;
	const struct pm_ranked *cutoff = NULL;
	struct pm_cable cable;

	*ranking = (struct pm_ranking){ .db = db,
					.sort = query->sort,
					.worst = malloc(room * sizeof(*ranking->worst)) };
	if (!ranking->worst)
		return pm_fail(error, "out of memory");
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			struct pm_ranked *next = &ranking->worst[ranking->count];

			if (!is_chosen(db, query->chosen, port) ||
			    !stands_for_cable(db, node, port))
				continue;
			next->node = (uint32_t)(node - db->nodes);
			next->port = (uint32_t)(port - db->ports);
			judge_cable(&cable, db, next);
			ranking->cables++;
			if (query->fold_lost && cable.lost &&
			    !(cable.alerts.active | cable.alerts.silenced)) {
				ranking->folded++;
				continue;
			}
			ranking->bad += cable.condition != PM_CABLE_OK;
			if ((query->only_bad && cable.condition == PM_CABLE_OK) ||
			    !score(next, &cable, db, query->sort, cutoff))
				continue;
			if (++ranking->count == room) {
				keep_worst(ranking, limit);
				cutoff = &ranking->worst[limit - 1];
			}
		}
	}
	keep_worst(ranking, limit);
	return true;
}
