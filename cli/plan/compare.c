/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A "gap" is a planned cable that is not there, and a "stray" is a cable that is there and not
 * planned. A gap with a stray on one of its ports is one mistake: a miswired cable. The stray's far
 * end may be a port of another gap, and so on, in a chain or a ring. Pairing them off along each
 * chain leaves the fewest mismatches. The gaps left over are missing, and the strays are extra.
 */
#include "compare.h"

#include <stdlib.h>
#include <string.h>

#include "locate.h"
#include "node_index.h"
#include "osmperfmgr/fabric/cluster.h"
#include "repeats.h"
#include "scope.h"

struct gap {
	struct place end[2];	       /* in the order of precedes() */
	const struct pm_port *port[2]; /* NULL where no cable is up */
	struct rate rate;
	bool in_scope;
	bool explained;
};

struct survey {
	const struct pm_db *db;
	struct scope scope;
	struct comparison *result;
	struct gap *gaps;
	uint32_t gap_count;

	/* Per port. */
	bool *explained; /* its cable is as planned, or in a mismatch */
	struct gap **gap_at;
};

static struct place place_in(const struct pm_db *db, const struct pm_node *node, uint8_t port)
{
	return (struct place){
		.name = pm_node_name(db, node), .node = node, .guid = node->guid, .port = port
	};
}

static struct place peer_of(const struct pm_db *db, const struct pm_port *port)
{
	return place_in(db, &db->nodes[port->peer], port->peer_number);
}

static struct place place_of(const struct pm_db *db, const struct plan_end *end)
{
	if (end->node != PM_NO_NODE)
		return place_in(db, &db->nodes[end->node], end->port);
	return (struct place){
		.name = end->name, .guid = end->guid, .port = end->port, .planned_label = end->label
	};
}

static int order_places(const struct place *a, const struct place *b)
{
	int order = strverscmp(a->name, b->name);

	if (!order)
		order = (a->guid > b->guid) - (a->guid < b->guid);
	if (!order)
		order = a->port - b->port;
	return order ? order :
		       memcmp(&a->planned_label, &b->planned_label, sizeof(a->planned_label));
}

static bool is_switch(const struct place *place)
{
	return place->node && place->node->type == PM_NODE_SWITCH;
}

/* A row leads with a cable's end on a switch, or else with an end whose node is present. */
static bool precedes(const struct place *a, const struct place *b)
{
	int lead = (is_switch(a) + !!a->node) - (is_switch(b) + !!b->node);

	return lead ? lead > 0 : order_places(a, b) <= 0;
}

static int by_first_end(const void *left, const void *right)
{
	return order_places(((const struct gap *)left)->end, ((const struct gap *)right)->end);
}

static int by_place(const void *left, const void *right)
{
	return order_places(&((const struct mismatch *)left)->at,
			    &((const struct mismatch *)right)->at);
}

static struct rate rate_of(const struct pm_port *port)
{
	return (struct rate){ port->link.lanes, port->link.speed };
}

static void explain(struct survey *survey, const struct pm_port *port)
{
	survey->explained[port - survey->db->ports] = true;
	survey->explained[pm_port_peer(survey->db, port) - survey->db->ports] = true;
}

static bool is_stray(const struct survey *survey, const struct pm_port *port)
{
	return port && !survey->explained[port - survey->db->ports];
}

/* "port" has the actual cable, or is NULL. That cable or the planned one may be in scope. */
static void report(struct survey *survey, struct mismatch mismatch, const struct pm_port *port,
		   bool in_scope)
{
	if (port) {
		mismatch.found = peer_of(survey->db, port);
		mismatch.found_rate = rate_of(port);
		explain(survey, port);
		in_scope |=
			scope_has_port(&survey->scope, mismatch.at.node, mismatch.at.port) ||
			scope_has_port(&survey->scope, mismatch.found.node, mismatch.found.port);
	}
	if (!in_scope)
		return;
	survey->result->mismatches[survey->result->count++] = mismatch;
	survey->result->of_kind[mismatch.kind]++;
}

static void report_gap(struct survey *survey, enum mismatch_kind kind, struct gap *gap,
		       uint32_t side)
{
	gap->explained = true;
	report(survey,
	       (struct mismatch){ .kind = kind,
				  .at = gap->end[side],
				  .expected = gap->end[!side],
				  .expected_rate = gap->rate },
	       kind == MISMATCH_MISSING ? NULL : gap->port[side], gap->in_scope);
}

static bool is_slower(struct rate found, struct rate expected)
{
	return (found.lanes && found.lanes < expected.lanes) ||
	       (found.speed && found.speed < expected.speed);
}

/* The first, with whatever it leaves open taken from the second. */
static struct rate filled_in(struct rate first, struct rate second)
{
	return (struct rate){ first.lanes ? first.lanes : second.lanes,
			      first.speed ? first.speed : second.speed };
}

static void look_for(struct survey *survey, const struct plan_cable *cable, struct rate rate)
{
	const struct pm_db *db = survey->db;
	const struct place ends[2] = { place_of(db, cable->end), place_of(db, cable->end + 1) };
	uint32_t lead = !precedes(&ends[0], &ends[1]);
	struct gap gap = { .end = { ends[lead], ends[!lead] },
			   .port = { plan_cabled_port(db, &cable->end[lead]),
				     plan_cabled_port(db, &cable->end[!lead]) },
			   .rate = rate,
			   .in_scope = scope_has_cable(&survey->scope, cable) };
	bool there = gap.port[0] && pm_port_peer(db, gap.port[0]) == gap.port[1];

	if (!there && cable->optional)
		return;
	survey->result->planned += gap.in_scope;
	survey->result->unrated += gap.in_scope && !rate.lanes && !rate.speed;
	if (!there) {
		survey->gaps[survey->gap_count++] = gap;
	} else if (is_slower(rate_of(gap.port[0]), rate)) {
		report_gap(survey, MISMATCH_SLOW, &gap, 0);
	} else {
		explain(survey, gap.port[0]);
		survey->result->as_planned += gap.in_scope;
	}
}

/* Pairs a gap with the stray at this end, and the gap at the stray's far end with its other. */
static void pair_chain(struct survey *survey, struct gap *gap, uint32_t side)
{
	while (gap && !gap->explained && is_stray(survey, gap->port[side])) {
		const struct pm_port *far = pm_port_peer(survey->db, gap->port[side]);

		report_gap(survey, MISMATCH_MISWIRED, gap, side);
		gap = survey->gap_at[far - survey->db->ports];
		side = gap && gap->port[0] == far;
	}
}

/*
 * Chains are paired from their ends, where a gap has one stray cable. A host's end comes first, so
 * that a host that was moved into the place of a missing one is not itself called missing.
 */
static void pair_gaps(struct survey *survey)
{
	struct gap *end = survey->gaps + survey->gap_count;

	qsort(survey->gaps, survey->gap_count, sizeof(*survey->gaps), by_first_end);
	for (struct gap *gap = survey->gaps; gap != end; gap++)
		for (uint32_t side = 0; side < 2; side++)
			if (gap->port[side])
				survey->gap_at[gap->port[side] - survey->db->ports] = gap;
	for (uint32_t side = 2; side--;)
		for (struct gap *gap = survey->gaps; gap != end; gap++)
			if (!gap->port[!side])
				pair_chain(survey, gap, side);
	for (struct gap *gap = survey->gaps; gap != end; gap++) {
		pair_chain(survey, gap, 0);
		pair_chain(survey, gap, 1);
		if (!gap->explained)
			report_gap(survey, MISMATCH_MISSING, gap, 0);
	}
}

/* People do not list the links inside a director, but tools do. */
static void report_extras(struct survey *survey, bool recorded)
{
	const struct pm_db *db = survey->db;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const struct plan_end end = { .node = (uint32_t)(node - db->nodes),
						      .port = pm_port_number(db, node, port) };

			if (!is_stray(survey, port) || !plan_cabled_port(db, &end))
				continue;

			const struct place near = place_of(db, &end), far = peer_of(db, port);

			if (precedes(&near, &far) &&
			    (recorded || !pm_link_is_internal(db, node, port)))
				report(survey,
				       (struct mismatch){ .kind = MISMATCH_EXTRA, .at = near },
				       port, false);
		}
	}
}

static bool find_mismatches(struct survey *survey, const struct plan *plan, struct rate expect)
{
	struct comparison *result = survey->result;
	size_t ports = (size_t)survey->db->port_count + 1;

	survey->gaps = calloc((size_t)plan->count + 1, sizeof(*survey->gaps));
	survey->explained = calloc(ports, sizeof(*survey->explained));
	survey->gap_at = calloc(ports, sizeof(struct gap *));
	result->mismatches = calloc(plan->count + ports, sizeof(*result->mismatches));
	if (!survey->gaps || !survey->explained || !survey->gap_at || !result->mismatches)
		return false;
	for (struct plan_cable *cable = plan->cables; cable != plan->cables + plan->count; cable++)
		look_for(survey, cable,
			 plan->recorded ? filled_in(expect, cable->rate) :
					  filled_in(cable->rate, expect));
	pair_gaps(survey);
	report_extras(survey, plan->recorded);
	qsort(result->mismatches, result->count, sizeof(*result->mismatches), by_place);
	return true;
}

bool plan_compare(struct comparison *comparison, struct plan *plan, const struct pm_db *db,
		  struct rate expect, const char *pattern, struct pm_error *error)
{
	struct survey survey = { .db = db, .result = comparison };

	*comparison = (struct comparison){ 0 };

	bool done = plan_locate(plan, db, error) && plan_drop_repeats(plan, error) &&
		    scope_open(&survey.scope, pattern, plan, db, error) &&
		    (find_mismatches(&survey, plan, expect) || pm_fail(error, "out of memory"));

	scope_close(&survey.scope);
	free(survey.gaps);
	free(survey.explained);
	free(survey.gap_at);
	/* With nothing to compare, all would seem to be as planned. */
	if (done && pattern && !comparison->planned && !comparison->count)
		return pm_fail(error, "the pattern matches no cable, in the plan or in the fabric");
	return done;
}
