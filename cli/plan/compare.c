/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A planned cable that is not there, and a stray cable on one of its ports, are one mistake: it is
 * miswired. Such cables share ports in chains and rings, and pairing them off along each leaves the
 * fewest mismatches. The rest are missing or extra.
 */
#include "compare.h"

#include <stdlib.h>
#include <string.h>

#include "locate.h"

/* A planned cable that is not there. */
struct gap {
	struct place end[2];	       /* in the order of precedes() */
	const struct pm_port *port[2]; /* NULL where no cable is up */
	struct rate rate;
	bool explained;
};

struct survey {
	const struct pm_db *db;
	struct comparison *result;
	struct gap *gaps;
	uint32_t gap_count;

	/* Per port. */
	bool *explained; /* its cable is as planned, or in a mismatch */
	struct gap **gap_at;
};

static struct place place_in(const struct pm_db *db, const struct pm_node *node, uint8_t port)
{
	return (struct place){ pm_node_name(db, node), node, node->guid, port };
}

static struct place peer_of(const struct pm_db *db, const struct pm_port *port)
{
	return place_in(db, &db->nodes[port->peer], port->peer_number);
}

static struct place place_of(const struct pm_db *db, const struct plan_end *end)
{
	if (end->node != PM_NO_NODE)
		return place_in(db, &db->nodes[end->node], end->port);
	return (struct place){ .name = end->name, .guid = end->guid, .port = end->port };
}

static int order_places(const struct place *a, const struct place *b)
{
	int order = strverscmp(a->name, b->name);

	if (!order)
		order = (a->guid > b->guid) - (a->guid < b->guid);
	return order ? order : a->port - b->port;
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

/* "port" has the cable that is there, or is NULL. */
static void report(struct survey *survey, struct mismatch mismatch, const struct pm_port *port)
{
	if (port) {
		mismatch.found = peer_of(survey->db, port);
		mismatch.found_rate = rate_of(port);
		explain(survey, port);
	}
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
	       kind == MISMATCH_MISSING ? NULL : gap->port[side]);
}

static bool is_slower(struct rate found, struct rate expected)
{
	return (found.lanes && found.lanes < expected.lanes) ||
	       (found.speed && found.speed < expected.speed);
}

static struct rate either(struct rate first, struct rate second)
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
			   .rate = rate };
	bool there = gap.port[0] && pm_port_peer(db, gap.port[0]) == gap.port[1];

	if (!there && cable->optional)
		return;
	survey->result->planned++;
	survey->result->unrated += !rate.lanes && !rate.speed;
	if (!there)
		survey->gaps[survey->gap_count++] = gap;
	else if (is_slower(rate_of(gap.port[0]), rate))
		report_gap(survey, MISMATCH_SLOW, &gap, 0);
	else
		explain(survey, gap.port[0]);
}

/* Taking a stray cable leaves the gap at its far end only the one on its other side. */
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

static void report_extras(struct survey *survey)
{
	const struct pm_db *db = survey->db;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const struct plan_end end = { .node = (uint32_t)(node - db->nodes),
						      .port = pm_port_number(db, node, port) };

			if (!is_stray(survey, port) || !plan_cabled_port(db, &end))
				continue;

			const struct place near = place_of(db, &end), far = peer_of(db, port);

			if (precedes(&near, &far))
				report(survey,
				       (struct mismatch){ .kind = MISMATCH_EXTRA, .at = near },
				       port);
		}
	}
}

bool plan_compare(struct comparison *comparison, struct plan *plan, const struct pm_db *db,
		  struct rate expect, struct pm_error *error)
{
	*comparison = (struct comparison){ 0 };
	if (!plan_locate(plan, db, error))
		return false;

	size_t ports = (size_t)db->port_count + 1;
	struct survey survey = { .db = db,
				 .result = comparison,
				 .gaps = calloc((size_t)plan->count + 1, sizeof(*survey.gaps)),
				 .explained = calloc(ports, sizeof(*survey.explained)),
				 .gap_at = calloc(ports, sizeof(struct gap *)) };

	comparison->mismatches = calloc(plan->count + ports, sizeof(*comparison->mismatches));

	bool ready = survey.gaps && survey.explained && survey.gap_at && comparison->mismatches;

	if (ready) {
		for (struct plan_cable *cable = plan->cables; cable != plan->cables + plan->count;
		     cable++)
			look_for(&survey, cable,
				 plan->recorded ? either(expect, cable->rate) :
						  either(cable->rate, expect));
		pair_gaps(&survey);
		report_extras(&survey);
		qsort(comparison->mismatches, comparison->count, sizeof(*comparison->mismatches),
		      by_place);
	}
	free(survey.gaps);
	free(survey.explained);
	free(survey.gap_at);
	return ready || pm_fail(error, "out of memory");
}
