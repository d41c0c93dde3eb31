/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "census.h"

#include "osmperfmgr/fabric/links.h"

#include <stdlib.h>

/* Below this load, how it is spread is of no account. */
#define LOAD_THAT_MATTERS 0.05

bool is_counted_cable(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	return pm_port_far_end(db, port) && pm_port_leads_cable(db, node, port) &&
	       !pm_link_to_internal_node(db, node, port);
}

static void count(struct pm_cable_count *counts, bool up)
{
	counts->expected++;
	counts->up += up;
}

static uint32_t tier_of(const struct pm_db *db, const struct pm_node *node)
{
	return PM_MIN(pm_place(db, node).tier, TIERS - 1);
}

static double rate_now(const struct pm_port *port)
{
	return port->flags & PM_PORT_LINKED ? pm_link_data_rate(&port->link) : 0;
}

/* The rate that both ends allow. */
static double rate_due(const struct pm_db *db, const struct pm_port *port)
{
	struct pm_link best = pm_link_best(&port->link, &pm_port_peer(db, port)->link);

	best.state = PM_LINK_ACTIVE;
	return port->flags & PM_PORT_LINKED && !pm_port_degraded(db, port) ?
		       rate_now(port) :
		       pm_link_data_rate(&best);
}

static void count_cable(struct census *census, const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port)
{
	const struct pm_node *peer = &db->nodes[port->peer];
	struct cable_group kind = { .tier = PM_MIN(tier_of(db, node), tier_of(db, peer)) },
			   *group = census->groups;

	count(&census->cables, port->flags & PM_PORT_LINKED);
	if (port->flags & PM_PORT_LINKED)
		kind.link = (struct pm_link){ .state = PM_LINK_ACTIVE,
					      .lanes = port->link.lanes,
					      .speed = port->link.speed };
	while (group != census->groups + census->group_count &&
	       (group->tier != kind.tier || group->link.state != kind.link.state ||
		group->link.lanes != kind.link.lanes || group->link.speed != kind.link.speed))
		group++;
	if (group == census->groups + census->group_count && census->group_count < MOST_GROUPS)
		census->groups[census->group_count++] = kind;
	if (group != census->groups + MOST_GROUPS)
		group->count++;
}

/* A link inside a director has no cable, but its capacity can be lost like any other. */
static void count_link(struct census *census, const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port)
{
	const struct pm_node *peer = &db->nodes[port->peer];

	if (!pm_link_is_internal(db, node, port))
		count_cable(census, db, node, port);
	if (tier_of(db, node) && tier_of(db, peer) && peer != node) {
		census->capacity += rate_due(db, port);
		census->lost += rate_due(db, port) - rate_now(port);
	}
}

static void weigh_uplinks(struct census *census, const struct pm_db *db, const struct pm_node *node)
{
	double down = 0, up = 0, most_load = 0, load = 0;
	struct pm_port_view view;
	uint32_t measured = 0;

	PM_FOR_EACH_PORT(port, db, node) {
		if (pm_port_far_end(db, port) && pm_node_is_adapter(db, &db->nodes[port->peer]))
			down += rate_now(port);
		if (!pm_port_is_uplink(db, node, port) || !(port->flags & PM_PORT_LINKED))
			continue;
		up += rate_now(port);
		pm_port_view(&view, db, node, port);
		if (view.utilisation < 0)
			continue;
		leaders_offer(&census->busiest, view.utilisation, db, node, port);
		most_load = PM_MAX(most_load, view.utilisation);
		load += view.utilisation;
		measured++;
	}
	if (up > 0 && tier_of(db, node) == 1)
		leaders_offer(&census->oversubscribed, down / up, db, node, NULL);
	if (measured > 1 && most_load >= LOAD_THAT_MATTERS)
		leaders_offer(&census->least_balanced, most_load * measured / load, db, node, NULL);
}

/* A node that has been replaced or forgotten has no cable left. */
static bool is_expected(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (pm_port_far_end(db, port))
			return true;
	return !(node->flags & PM_NODE_ABSENT);
}

static void count_node(struct census *census, const struct pm_db *db, const struct pm_node *node)
{
	bool present = !(node->flags & PM_NODE_ABSENT);

	if (node->type == PM_NODE_SWITCH && is_expected(db, node)) {
		count(&census->switches, present);
		census->switches_in[tier_of(db, node)]++;
		census->tiers = PM_MAX(census->tiers, tier_of(db, node));
		weigh_uplinks(census, db, node);
	} else if (pm_node_is_adapter(db, node)) {
		struct pm_cable_count cables = pm_node_at(db, pm_place(db, node).host) == node ?
						       pm_host_cables(db, node) :
						       (struct pm_cable_count){ 0 };

		if (is_expected(db, node))
			count(&census->adapters, present);
		if (cables.expected)
			count(&census->hosts, cables.up);
	}
}

static int by_tier_and_rate(const void *left, const void *right)
{
	const struct cable_group *a = left, *b = right;
	double ours = pm_link_data_rate(&a->link), theirs = pm_link_data_rate(&b->link);

	return a->tier != b->tier ? (a->tier > b->tier) - (a->tier < b->tier) :
				    (ours < theirs) - (ours > theirs);
}

void census_take(struct census *census, const struct pm_db *db)
{
	*census = (struct census){ 0 };
	PM_FOR_EACH_NODE(node, db) {
		count_node(census, db, node);
		PM_FOR_EACH_PORT(port, db, node)
			if (is_counted_cable(db, node, port))
				count_link(census, db, node, port);
	}
	qsort(census->groups, census->group_count, sizeof(*census->groups), by_tier_and_rate);
}
