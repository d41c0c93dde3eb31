/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/cables.h"

#include <stdlib.h>
#include <string.h>

static const char *const sort_names[PM_CABLE_SORTS] = { "errors", "congestion", "load" };

bool pm_cable_sort_parse(const char *name, enum pm_cable_sort *sort, struct pm_error *error)
{
	*sort = PM_BY_ERRORS;
	if (!name || !*name)
		return true;
	for (; *sort < PM_CABLE_SORTS; ++*sort)
		if (!strcmp(name, sort_names[*sort]))
			return true;
	return pm_fail(error, "cannot sort by \"%s\": use errors, congestion or load", name);
}

const char *pm_cable_sort_name(enum pm_cable_sort sort)
{
	return sort_names[sort];
}

const char *pm_condition_name(enum pm_condition condition)
{
	static const char *const names[PM_CONDITIONS] = {
		"ok", "stale", "inactive", "degraded", "errors", "flapping", "down",
	};

	return names[condition];
}

static enum pm_condition condition_of(const struct pm_cable *cable)
{
	const struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];

	if (!(near->port->flags & PM_PORT_LINKED))
		return PM_CABLE_DOWN;
	if (cable->flaps > 1)
		return PM_CABLE_FLAPPING;
	if (cable->recent)
		return PM_CABLE_ERRORS;
	if (near->degraded)
		return PM_CABLE_DEGRADED;
	if (near->port->link.state != PM_LINK_ACTIVE)
		return PM_CABLE_INACTIVE;
	return near->stale || far->stale ? PM_CABLE_STALE : PM_CABLE_OK;
}

void pm_cable_view(struct pm_cable *cable, const struct pm_db *db, const struct pm_ranked *ranked)
{
	const struct pm_port *port = &db->ports[ranked->port], *peer = pm_port_peer(db, port);
	struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	uint64_t counted_flaps;

	pm_port_view(near, db, &db->nodes[ranked->node], port);
	if (peer && peer != port && pm_port_peer(db, peer) == port)
		pm_port_view(far, db, near->peer_node, peer);
	else
		*far = pm_unknown_port;
	if (far->node->flags & PM_NODE_IGNORED)
		far->stale = false;

	cable->flaps = PM_MAX(near->flaps, far->flaps);
	counted_flaps = PM_MAX(near->recent[PM_LINK_DOWNED], far->recent[PM_LINK_DOWNED]);
	cable->recent = pm_capped_sum(near->recent_errors, far->recent_errors);
	if (cable->flaps > counted_flaps)
		cable->recent = pm_capped_sum(cable->recent, cable->flaps - counted_flaps);
	cable->total = pm_capped_sum(pm_port_errors(near), pm_port_errors(far));
	cable->wait_ticks = PM_MAX(near->wait_ticks, far->wait_ticks);
	cable->utilisation = PM_MAX(near->utilisation, far->utilisation);
	cable->condition = condition_of(cable);
}

static void score(struct pm_ranked *ranked, const struct pm_db *db, enum pm_cable_sort sort)
{
	struct pm_cable cable;

	pm_cable_view(&cable, db, ranked);
	ranked->figure = sort == PM_BY_ERRORS	  ? (double)cable.recent :
			 sort == PM_BY_CONGESTION ? cable.wait_ticks :
						    cable.utilisation;
	ranked->total = cable.total;
	ranked->condition = (uint8_t)cable.condition;
	ranked->degraded = cable.end[0].degraded;
}

static int worst_first(const void *left, const void *right)
{
	const struct pm_ranked *a = left, *b = right;

	if (a->figure != b->figure)
		return a->figure > b->figure ? -1 : 1;
	if (a->degraded != b->degraded)
		return a->degraded ? -1 : 1;
	/* Most old cables have some lifetime errors, which must hide no present fault. */
	if ((a->condition == PM_CABLE_OK) != (b->condition == PM_CABLE_OK))
		return a->condition == PM_CABLE_OK ? 1 : -1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->condition != b->condition)
		return a->condition > b->condition ? -1 : 1;
	return (a->port > b->port) - (a->port < b->port);
}

static void keep_worst(struct pm_ranking *ranking, uint32_t limit)
{
	qsort(ranking->best, ranking->count, sizeof(*ranking->best), worst_first);
	ranking->count = PM_MIN(ranking->count, limit);
}

static bool leads_listed_cable(const struct pm_db *db, const struct pm_node *node,
			       const struct pm_port *port)
{
	return port->peer != PM_NO_NODE && pm_port_leads_cable(db, node, port) &&
	       (pm_node_listed(db, node) || pm_node_listed(db, &db->nodes[port->peer]));
}

/*
 * Candidates gather in twice the room, and are cut back to the limit whenever that is full. From
 * then on most cables fall to one comparison with the last that was kept.
 */
bool pm_cables_rank(struct pm_ranking *ranking, const struct pm_db *db, enum pm_cable_sort sort,
		    uint32_t limit, struct pm_error *error)
{
	const struct pm_ranked *last_kept = NULL;
	uint32_t room;

	if (!limit || limit > db->port_count)
		limit = db->port_count;
	room = PM_MIN(2 * limit, db->port_count) + 1;
	*ranking = (struct pm_ranking){ .best = malloc(room * sizeof(*ranking->best)) };
	if (!ranking->best)
		return pm_fail(error, "out of memory");
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			struct pm_ranked *next = &ranking->best[ranking->count];

			if (!leads_listed_cable(db, node, port))
				continue;
			ranking->cables++;
			next->node = (uint32_t)(node - db->nodes);
			next->port = (uint32_t)(port - db->ports);
			score(next, db, sort);
			if (last_kept && worst_first(next, last_kept) > 0)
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
