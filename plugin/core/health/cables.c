/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/cables.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cable_order.h"
#include "losses.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/db/waiting.h"
#include "osmperfmgr/health/alerts.h"

/* Few, since one switch may have hundreds of cables. */
#define NODES_A_TURN 8

struct end {
	const struct pm_node *node;
	const struct pm_port *port;
};

/* What is wrong with a cable. It needs no views, which would be most of a ranking's time. */
struct findings {
	struct end end[2]; /* the leading one first */
	uint32_t ends;	   /* that are known */
	uint64_t flaps, faults;
	struct pm_port_verdict alerts;
	bool lost, degraded, troubled, trouble_silenced;
	enum pm_condition condition;
};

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
		"ok", "stale", "inactive", "stuck", "degraded", "errors", "flapping", "down",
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

/* Flaps are the cable's, so they are not added here. */
static void add_end(struct findings *cable, const struct pm_db *db, const struct pm_node *node,
		    const struct pm_port *port)
{
	struct pm_port_verdict found = pm_judge_port(db, node, port);
	enum pm_port_trouble trouble = pm_port_trouble(db, node, port);
	pm_set counters = PM_PHYSICAL_SET | counters_that_alert(found.active | found.silenced);

	cable->end[cable->ends++] = (struct end){ node, port };
	cable->faults = pm_capped_sum(
		cable->faults, pm_recent_growth_of_all(port, counters & ~PM_BIT(PM_LINK_DOWNED)));
	cable->alerts.active |= found.active;
	cable->alerts.silenced |= found.silenced;
	if (trouble == PM_PORT_FINE)
		return;
	cable->troubled = true;
	cable->trouble_silenced = pm_trouble_silenced(db, node, port, trouble);
}

static enum pm_condition condition_of(const struct findings *cable)
{
	const struct pm_port *port = cable->end[0].port;
	pm_set alerts = cable->alerts.active | cable->alerts.silenced;

	if (port->peer != PM_NO_NODE && !(port->flags & PM_PORT_LINKED))
		return PM_CABLE_DOWN;
	if (cable->flaps > 1 || alerts & PM_BIT(PM_ALERT_FLAPS))
		return PM_CABLE_FLAPPING;
	/* In a span of history, it may have come back since. */
	if (alerts & (PM_BIT(PM_ALERT_LINK_DOWN) | PM_BIT(PM_ALERT_SWITCH_LOST)))
		return PM_CABLE_DOWN;
	if (cable->faults || alerts & PM_BIT(PM_ALERT_RAW_BER))
		return PM_CABLE_ERRORS;
	if (cable->degraded)
		return PM_CABLE_DEGRADED;
	if (alerts & PM_BIT(PM_ALERT_COUNTER_STUCK))
		return PM_CABLE_STUCK;
	if (cable->troubled && port->link.state != PM_LINK_ACTIVE)
		return PM_CABLE_INACTIVE;
	if (cable->troubled || alerts & PM_BIT(PM_ALERT_SILENT))
		return PM_CABLE_STALE;
	/* The next sweep ends such an alert. */
	return alerts ? PM_CABLE_ERRORS : PM_CABLE_OK;
}

/* NULL also for a port that is cabled to itself. */
static const struct pm_port *other_end(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	return far == port ? NULL : far;
}

static void examine(struct findings *cable, const struct pm_db *db, const struct pm_ranked *ranked)
{
	const struct pm_node *node = &db->nodes[ranked->node];
	const struct pm_port *port = &db->ports[ranked->port], *peer = other_end(db, port);
	uint64_t flaps = pm_cable_flaps(db, port);

	*cable = (struct findings){ .flaps = flaps,
				    .faults = flaps,
				    .lost = pm_port_lost(db, node, port),
				    .degraded = pm_port_degraded(db, port) };
	add_end(cable, db, node, port);
	if (peer)
		add_end(cable, db, &db->nodes[port->peer], peer);
	cable->condition = condition_of(cable);
}

void pm_cable_view(struct pm_cable *cable, const struct pm_db *db, const struct pm_ranked *ranked)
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

	cable->flaps = ranked->flaps;
	cable->faults = ranked->faults;
	counted_flaps = PM_MAX(near->recent[PM_LINK_DOWNED], far->recent[PM_LINK_DOWNED]);
	cable->recent = pm_capped_sum(near->recent_errors, far->recent_errors);
	if (cable->flaps > counted_flaps)
		cable->recent = pm_capped_sum(cable->recent, cable->flaps - counted_flaps);
	cable->total = pm_capped_sum(pm_port_errors(near), pm_port_errors(far));
	cable->sort = ranked->sort;
	cable->utilisation = PM_MAX(near->utilisation, far->utilisation);
	cable->lost = ranked->lost;
	cable->alerts = ranked->alerts;
	cable->trouble_silenced = ranked->trouble_silenced;
	cable->condition = ranked->condition;
}

static enum urgency urgency_of(const struct findings *cable)
{
	if (cable->alerts.active & PM_BIT(PM_ALERT_SWITCH_LOST))
		return SWITCH_LOST;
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

static double figure_of(const struct findings *cable, const struct pm_db *db,
			const struct pm_ranked *ranked)
{
	double figure = -1;

	if (ranked->sort == PM_BY_ERRORS)
		return (double)cable->faults;
	if (ranked->sort == PM_BY_BER)
		return ranked->raw_ber;
	for (const struct end *end = cable->end; end != cable->end + cable->ends; end++) {
		struct pm_port_view view;

		pm_port_view(&view, db, end->node, end->port);
		figure = PM_MAX(figure, ranked->sort == PM_BY_LOAD ? view.utilisation :
								     pm_waiting_rank(&view));
	}
	return figure;
}

static void score(struct pm_ranked *ranked, const struct pm_db *db)
{
	struct findings cable;

	examine(&cable, db, ranked);
	ranked->condition = (uint8_t)cable.condition;
	ranked->urgency = (uint8_t)urgency_of(&cable);
	ranked->flaps = cable.flaps;
	ranked->faults = cable.faults;
	ranked->alerts = cable.alerts;
	ranked->degraded = cable.degraded;
	ranked->lost = cable.lost;
	ranked->trouble_silenced = cable.trouble_silenced;
	ranked->total = 0;
	ranked->raw_ber = -1;
	ranked->waits = false;
	for (const struct end *end = cable.end; end != cable.end + cable.ends; end++) {
		float raw_ber = pm_port_raw_ber(db, end->port);

		ranked->total = pm_capped_sum(ranked->total,
					      pm_port_errors_unviewed(db, end->node, end->port));
		ranked->raw_ber = PM_MAX(ranked->raw_ber, raw_ber);
		ranked->waits |= pm_port_waits(db, end->node, end->port);
	}
	ranked->figure = figure_of(&cable, db, ranked);
}

/* As much room again follows the candidates. */
static void keep_worst(struct pm_ranking *ranking, uint32_t limit)
{
	pm_ranked_sort(ranking->best, ranking->count, ranking->best + ranking->count);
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

/* Whatever alerts has a row, and so has each cable of a lost switch. */
static bool leads_row(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	if (!pm_port_leads_cable(db, node, port))
		return !far && (has_alert(db, node, port) ||
				(port->cells && pm_node_listed(db, node) && has_faults(db, port)));

	const struct pm_node *peer = &db->nodes[port->peer];

	return pm_node_listed(db, node) || pm_node_listed(db, peer) ||
	       pm_port_lost(db, node, port) || has_alert(db, node, port) ||
	       (far && has_alert(db, peer, far));
}

static bool is_chosen(const struct pm_db *db, const bool *chosen, const struct pm_port *port)
{
	const struct pm_port *far = chosen ? pm_port_far_end(db, port) : NULL;

	return !chosen || chosen[port - db->ports] || (far && chosen[far - db->ports]);
}

static uint32_t take_nodes(_Atomic uint32_t *next_node)
{
	return atomic_fetch_add(next_node, NODES_A_TURN);
}

/*
 * Candidates gather in twice the room, and are cut back to the limit whenever that is full. From
 * then on most cables fall to one comparison with the last that was kept.
 */
bool pm_cables_find(struct pm_ranking *ranking, const struct pm_db *db,
		    const struct pm_cable_query *query, struct pm_error *error)
{
	const struct pm_ranked *last_kept = NULL;
	_Atomic uint32_t unshared = 0, *next_node = query->next_node ? query->next_node : &unshared;
	uint32_t limit = query->limit, room;

	if (!limit || limit > db->port_count)
		limit = db->port_count;
	room = PM_MIN(2 * limit, db->port_count) + 1;
	*ranking = (struct pm_ranking){ .best = malloc(2 * sizeof(*ranking->best) * room) };
	if (!ranking->best)
		return pm_fail(error, "out of memory");
	for (uint32_t at = take_nodes(next_node); at < db->node_count;
	     at = (at + 1) % NODES_A_TURN ? at + 1 : take_nodes(next_node)) {
		const struct pm_node *node = &db->nodes[at];

		PM_FOR_EACH_PORT(port, db, node) {
			struct pm_ranked *next = &ranking->best[ranking->count];

			pm_cables_fetch_peers(db, (uint32_t)(port - db->ports));
			if (!is_chosen(db, query->chosen, port) || !leads_row(db, node, port))
				continue;
			ranking->cables++;
			next->node = at;
			next->port = (uint32_t)(port - db->ports);
			next->sort = (uint8_t)query->sort;
			score(next, db);
			ranking->bad += next->condition != PM_CABLE_OK;
			if ((query->only_bad && next->condition == PM_CABLE_OK) ||
			    (last_kept && pm_ranked_compare(next, last_kept) > 0))
				continue;
			if (++ranking->count == room) {
				keep_worst(ranking, limit);
				last_kept = &ranking->best[limit - 1];
			}
		}
	}
	keep_worst(ranking, limit);
	return true;
}

bool pm_cables_rank(struct pm_ranking *ranking, const struct pm_db *db, enum pm_cable_sort sort,
		    uint32_t limit, struct pm_error *error)
{
	return pm_cables_find(ranking, db, &(struct pm_cable_query){ .sort = sort, .limit = limit },
			      error);
}
