/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "trees.h"

#include <stdlib.h>

#include "crossing.h"

/* Shares of a port's traffic. */
#define UNEXPLAINED_FROM 0.15F /* If the waiting inputs miss this much, look for other inputs. */
#define FEEDER_FROM 0.1F
#define RATE_SLACK 1.2F
#define MOST_OF 0.75F

/* A port can be in several trees. They share out so many such branches, which bounds the time. */
#define SHARED_BRANCHES 20000

struct marks {
	uint32_t grown_in;    /* 1 + the root of the last tree that it joined */
	uint32_t parent;      /* 1 + its parent's port in that tree */
	uint32_t walked_from; /* 1 + the port from which the search for a circle reached it */
	bool in_loop;
	bool contested; /* two trees reach it through different outputs */
};

struct tracing {
	struct forest *forest;
	const struct sender *senders;
	const struct crossing *crossings;
	struct marks *marks; /* per port */
	uint32_t branch_room, tree_room;
	uint32_t shares_up_to; /* a tree of this size takes only ports that are in no other */
	bool failed;
};

static enum cause cause_of(const struct tracing *tracing, uint32_t port)
{
	const struct sender *root = &tracing->senders[port];

	if (tracing->marks[port].in_loop)
		return CAUSE_CREDIT_LOOP;
	if (!root->to_switch && stalls_for(root, HARM_FROM) &&
	    (root->least_stall >= HARM_FROM || !sender_is_full(root)))
		return CAUSE_SLOW_HOST;
	if (root->to_switch && stalls_for(root, CLEAR_HARM_FROM) &&
	    tracing->crossings[port].held_by == NO_PORT)
		return CAUSE_UNKNOWN;
	return root->degraded ? CAUSE_DEGRADED_LINK : CAUSE_FULL_LINK;
}

/* Returns the array with room for one more item, or NULL if it could not grow. */
static void *with_room(struct tracing *tracing, void *items, uint32_t count, uint32_t *room,
		       size_t size)
{
	if (count == *room) {
		items = reallocarray(items, *room * 2 + 64, size);
		*room = items ? *room * 2 + 64 : *room;
	}
	tracing->failed |= !items;
	return items;
}

static bool may_join(const struct tracing *tracing, const struct tree *tree, uint32_t port)
{
	uint32_t grown_in = tracing->marks[port].grown_in;

	return !grown_in || (grown_in != tree->root + 1 &&
			     tracing->forest->branch_count - tree->root < tracing->shares_up_to);
}

static void add_branch(struct tracing *tracing, const struct tree *tree, uint32_t parent,
		       uint32_t port, bool unsure)
{
	struct forest *forest = tracing->forest;
	struct branch *branches = with_room(tracing, forest->branches, forest->branch_count,
					    &tracing->branch_room, sizeof(*branches));

	if (!branches)
		return;
	forest->branches = branches;
	tracing->marks[port].grown_in = tree->root + 1;
	branches[forest->branch_count++] =
		(struct branch){ .port = port, .parent = parent, .unsure = unsure };
}

/* An input that is not seen to wait, and that could bring a fair part of this output's traffic. */
static bool is_quiet_feeder(const struct tracing *tracing, const struct sender *in,
			    const struct sender *out)
{
	return in && !sender_waits(in) && in->bytes > out->bytes * FEEDER_FROM &&
	       !tracing->crossings[in - tracing->senders].is_stream &&
	       may_route(tracing->senders, in, out);
}

/*
 * A host need not wait to feed a root, and many have no XmitWait or are not polled. If all the
 * quiet inputs are needed to account for the traffic, they feed it. Otherwise those may whose
 * waiting we cannot see.
 */
static void add_quiet_feeders(struct tracing *tracing, const struct tree *tree, uint32_t parent,
			      float unexplained)
{
	const struct sender *out = &tracing->senders[tracing->forest->branches[parent].port];
	struct switch_ports ports =
		ports_of(tracing->senders, &tracing->forest->db->nodes[out->node]);
	float offered = 0;
	bool unsure;

	FOR_EACH_OUTPUT(beside, &ports) {
		const struct sender *in = input_at(&ports, beside);

		offered += is_quiet_feeder(tracing, in, out) ? in->bytes : 0;
	}
	unsure = offered > unexplained * RATE_SLACK;
	FOR_EACH_OUTPUT(beside, &ports) {
		const struct sender *in = input_at(&ports, beside);

		if (is_quiet_feeder(tracing, in, out) &&
		    (!unsure || (!in->has_wait && in->bytes < unexplained * RATE_SLACK)) &&
		    may_join(tracing, tree, beside->receiver))
			add_branch(tracing, tree, parent, beside->receiver, unsure);
	}
}

static void add_feeders(struct tracing *tracing, const struct tree *tree, uint32_t parent)
{
	struct forest *forest = tracing->forest;
	uint32_t port = forest->branches[parent].port, first = forest->branch_count;
	const struct sender *out = &tracing->senders[port];
	struct switch_ports ports = ports_of(tracing->senders, &forest->db->nodes[out->node]);
	float unexplained = out->bytes;

	if (!out->from_switch)
		return;
	FOR_EACH_OUTPUT(beside, &ports) {
		uint32_t input = beside->receiver;

		if (input == NO_PORT ||
		    !waits_for(tracing->senders, tracing->crossings, input, port))
			continue;
		unexplained -= tracing->senders[input].bytes;
		if (!may_join(tracing, tree, input))
			continue;
		tracing->marks[input].contested |=
			tracing->marks[input].parent && tracing->marks[input].parent != port + 1;
		tracing->marks[input].parent = port + 1;
		add_branch(tracing, tree, parent, input, false);
	}
	if (unexplained > out->bytes * UNEXPLAINED_FROM)
		add_quiet_feeders(tracing, tree, parent, unexplained);
	forest->branches[parent].first_child = first;
	forest->branches[parent].child_count = forest->branch_count - first;
}

static void complete_tree(const struct tracing *tracing, struct tree *tree)
{
	const struct forest *forest = tracing->forest;
	struct branch *root = &forest->branches[tree->root];

	FOR_EACH_BRANCH(branch, forest, tree) {
		const struct sender *sender = &forest->senders[branch->port];
		const struct marks *marks = &tracing->marks[branch->port];

		branch->in_loop = marks->in_loop &&
				  marks->walked_from == tracing->marks[root->port].walked_from;
		branch->unsure |= marks->contested && branch != root;
		branch->path_unsure =
			branch->unsure || forest->branches[branch->parent].path_unsure;
		tree->waiting += sender_waits(sender);
		tree->harm += sender->likely_stall * sender->capacity;
	}
	for (struct branch *branch = root + tree->size - 1; branch > root; branch--)
		forest->branches[branch->parent].behind += branch->behind + 1;
}

static void grow_tree(struct tracing *tracing, uint32_t port, bool likely)
{
	struct forest *forest = tracing->forest;
	struct tree tree = { .root = forest->branch_count,
			     .cause = cause_of(tracing, port),
			     .likely = likely };
	struct tree *trees;

	add_branch(tracing, &tree, tree.root, port, false);
	for (uint32_t next = tree.root; next < forest->branch_count; next++)
		add_feeders(tracing, &tree, next);
	tree.size = forest->branch_count - tree.root;
	if (tracing->failed)
		return;
	trees = with_room(tracing, forest->trees, forest->tree_count, &tracing->tree_room,
			  sizeof(*trees));
	if (!trees)
		return;
	forest->trees = trees;
	trees[forest->tree_count++] = tree;
}

static int by_harm(const void *left, const void *right)
{
	const struct tree *a = left, *b = right;

	if ((a->cause == CAUSE_CREDIT_LOOP) != (b->cause == CAUSE_CREDIT_LOOP))
		return a->cause == CAUSE_CREDIT_LOOP ? -1 : 1;
	if (a->likely != b->likely)
		return a->likely ? -1 : 1;
	if (a->harm != b->harm)
		return a->harm < b->harm ? 1 : -1;
	return (a->root > b->root) - (a->root < b->root);
}

/* Waiting that leads to no root may lead round in a circle. */
static void look_for_loop(struct tracing *tracing, uint32_t start)
{
	struct marks *marks = tracing->marks;
	uint32_t port = start;

	for (; port != NO_PORT && !marks[port].walked_from && !marks[port].grown_in;
	     port = tracing->crossings[port].held_by)
		marks[port].walked_from = start + 1;
	if (port == NO_PORT || marks[port].walked_from != start + 1)
		return;
	for (; !marks[port].in_loop; port = tracing->crossings[port].held_by)
		marks[port].in_loop = true;
	grow_tree(tracing, port, true);
}

/* An incast can also fill the link before its host's. That is one bottleneck, with the same
 * senders. */
static bool is_part_of_incast(const struct tracing *tracing, uint32_t port)
{
	const struct sender *link = &tracing->senders[port];
	uint32_t next = tracing->crossings[port].held_by;

	return next != NO_PORT && !link->degraded && !tracing->senders[next].to_switch &&
	       tracing->crossings[next].root == LIKELY_ROOT &&
	       link->bytes >= tracing->senders[next].bytes * MOST_OF &&
	       link->bytes * MOST_OF <= tracing->senders[next].bytes;
}

static void grow_trees(struct tracing *tracing)
{
	struct forest *forest = tracing->forest;
	uint32_t ports = forest->db->port_count, roots = 1;

	for (uint32_t port = 0; port < ports; port++)
		roots += tracing->crossings[port].root != NO_ROOT;
	tracing->shares_up_to = SHARED_BRANCHES / roots;
	for (enum confidence wanted = LIKELY_ROOT; wanted != NO_ROOT; wanted--)
		for (uint32_t port = 0; port < ports && !tracing->failed; port++)
			if (tracing->crossings[port].root == wanted &&
			    !is_part_of_incast(tracing, port))
				grow_tree(tracing, port, wanted == LIKELY_ROOT);
	for (uint32_t port = 0; port < ports && !tracing->failed; port++)
		if (stalls_for(&tracing->senders[port], CLEAR_HARM_FROM))
			look_for_loop(tracing, port);
	for (uint32_t i = 0; i < forest->tree_count; i++)
		complete_tree(tracing, &forest->trees[i]);
	if (forest->tree_count)
		qsort(forest->trees, forest->tree_count, sizeof(*forest->trees), by_harm);
}

bool forest_trace(struct forest *forest, const struct pm_db *db, struct pm_error *error)
{
	struct sender *senders = senders_measure(db);
	struct crossing *crossings = senders ? crossings_find(db, senders) : NULL;
	struct marks *marks = crossings ? calloc(db->port_count + 1, sizeof(*marks)) : NULL;
	struct tracing tracing = { forest, senders, crossings, marks, .failed = !marks };

	*forest = (struct forest){ .db = db, .senders = senders };
	if (marks)
		grow_trees(&tracing);
	free(crossings);
	free(marks);
	return !tracing.failed || pm_fail(error, "out of memory");
}

void forest_free(struct forest *forest)
{
	free(forest->senders);
	free(forest->trees);
	free(forest->branches);
}

void forest_keep(struct forest *forest, const bool *chosen)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < forest->tree_count; i++) {
		bool wanted = false;

		FOR_EACH_BRANCH(branch, forest, &forest->trees[i])
			wanted |= chosen[branch->port];
		if (wanted)
			forest->trees[kept++] = forest->trees[i];
	}
	forest->tree_count = kept;
}

void branch_view(struct pm_port_view *view, const struct forest *forest,
		 const struct branch *branch)
{
	const struct pm_db *db = forest->db;

	pm_port_view(view, db, &db->nodes[forest->senders[branch->port].node],
		     &db->ports[branch->port]);
}
