/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "trees.h"

#include <stdlib.h>

#include "crossing.h"

/*
 * A tree is reported if one of its ports has stalled for so much of the time, or may have where the
 * tick is unknown. A root is plain if it is full, or itself waits for a host or in a circle.
 */
#define REPORT_IF_PLAIN_FROM 0.05F
#define REPORT_FROM 0.10F
#define DOUBT_FACTOR 2.5F

/* A link that also waits is a root if it is this busy, and waits for far less time than that. */
#define BUSY_ROOT_FROM 0.4F
#define FAR_LESS 0.3F

/* Shares of a port's traffic. */
#define UNEXPLAINED_FROM 0.15F /* If the waiting inputs miss this much, look for other inputs. */
#define FEEDER_FROM 0.02F
#define RATE_SLACK 1.2F

/* Two ports of a switch whose rates are this close could change places. */
#define ALIKE 0.08F

/* Ports can be in several trees. Past this many branches a port, no more are shared. */
#define BRANCHES_PER_PORT 4

struct marks {
	uint32_t end;	   /* the port at which the waiting ends, or enters a circle */
	uint32_t grown_in; /* 1 + the root of the last tree that it joined */
	bool in_loop;
	bool on_path;
};

struct tracing {
	struct forest *forest;
	const struct sender *senders;
	const struct crossing *crossings;
	struct marks *marks;   /* per port */
	bool *has_quiet_input; /* per node; saves a search where every port waits */
	uint32_t branch_room, tree_room;
	bool failed;
};

/* A circle is known by its first port. */
static uint32_t mark_loop(struct tracing *tracing, uint32_t port)
{
	uint32_t first = port;

	for (; !tracing->marks[port].in_loop; port = tracing->crossings[port].held_by) {
		tracing->marks[port].in_loop = true;
		first = PM_MIN(first, port);
	}
	return first;
}

/* A port that waits only faintly is the end of the waiting behind it, and so closes no circle. */
static uint32_t passes_on_to(const struct tracing *tracing, uint32_t port)
{
	return sender_waits(&tracing->senders[port]) ? tracing->crossings[port].held_by : NO_PORT;
}

static void follow_downstream(struct tracing *tracing, uint32_t start)
{
	struct marks *marks = tracing->marks;
	uint32_t port = start, end;

	for (; !marks[port].on_path && passes_on_to(tracing, port) != NO_PORT;
	     port = passes_on_to(tracing, port))
		marks[port].on_path = true;
	end = marks[port].end;
	if (end == NO_PORT)
		end = marks[port].on_path ? mark_loop(tracing, port) : port;
	for (port = start; port != NO_PORT && marks[port].end == NO_PORT;
	     port = passes_on_to(tracing, port))
		marks[port].end = end;
}

/* True if a link that waits also adds much waiting of its own, and does not just pass it on. */
static bool is_also_bottleneck(const struct tracing *tracing, uint32_t port)
{
	const struct sender *sender = &tracing->senders[port];
	const struct crossing *crossing = &tracing->crossings[port];
	bool adds = crossing->contended;

	for (uint32_t feeder = crossing->first_feeder; feeder != NO_PORT;
	     feeder = tracing->crossings[feeder].next_feeder)
		adds |= longest_likely_stall(&tracing->senders[feeder]) >=
			sender->likely_stall + REPORT_IF_PLAIN_FROM;
	return adds && sender->busy >= BUSY_ROOT_FROM &&
	       longest_likely_stall(sender) < sender->busy * FAR_LESS;
}

static bool stalls_for(const struct sender *sender, float share)
{
	return sender->least_stall >= share || sender->most_stall >= share * DOUBT_FACTOR;
}

static bool is_root(const struct tracing *tracing, uint32_t port)
{
	const struct sender *sender = &tracing->senders[port];
	const struct crossing *crossing = &tracing->crossings[port];
	bool fed = crossing->first_feeder != NO_PORT || crossing->shared_feeder != NO_PORT ||
		   crossing->contended;

	if (tracing->marks[port].end == port)
		return fed || sender_waits(sender);
	return !tracing->marks[port].in_loop && is_also_bottleneck(tracing, port);
}

static enum cause cause_of(const struct tracing *tracing, uint32_t port)
{
	const struct sender *root = &tracing->senders[port];

	if (tracing->marks[port].in_loop)
		return CAUSE_CREDIT_LOOP;
	if (!root->to_switch && root->least_stall >= REPORT_IF_PLAIN_FROM)
		return CAUSE_SLOW_HOST;
	if (sender_waits(root) && !sender_is_full(root) && tracing->marks[port].end == port)
		return root->to_switch ? CAUSE_UNKNOWN : CAUSE_SLOW_HOST;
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

static bool add_branch(struct tracing *tracing, const struct tree *tree, uint32_t parent,
		       uint32_t port, bool unsure)
{
	struct forest *forest = tracing->forest;
	struct marks *marks = &tracing->marks[port];
	struct branch *branches;

	if (marks->grown_in == tree->root + 1)
		return false;
	branches = with_room(tracing, forest->branches, forest->branch_count, &tracing->branch_room,
			     sizeof(*branches));
	if (!branches)
		return false;
	forest->branches = branches;
	marks->grown_in = tree->root + 1;
	branches[forest->branch_count++] =
		(struct branch){ .port = port, .parent = parent, .unsure = unsure };
	return true;
}

static struct switch_ports switch_of(const struct tracing *tracing, const struct sender *out)
{
	return ports_of(tracing->senders, &tracing->forest->db->nodes[out->node]);
}

static bool are_alike(const struct sender *a, const struct sender *b)
{
	return a->climb == b->climb && rate_gap(a->bytes, b->bytes, a->capacity / 100) < ALIKE;
}

/* True if another tree crosses the same switch, with an input or an output just like this one's. */
static bool has_double(const struct tracing *tracing, uint32_t port)
{
	const struct sender *senders = tracing->senders, *in = &senders[port];
	const struct sender *out = &senders[tracing->crossings[port].held_by];
	struct switch_ports ports = switch_of(tracing, out);

	FOR_EACH_OUTPUT(beside, &ports) {
		uint32_t other = beside->receiver;
		const struct sender *other_out;

		if (other == NO_PORT || tracing->crossings[other].held_by == NO_PORT ||
		    tracing->marks[other].end == tracing->marks[port].end)
			continue;
		other_out = &senders[tracing->crossings[other].held_by];
		if (other_out != out &&
		    (are_alike(in, &senders[other]) || are_alike(out, other_out)) &&
		    may_route(senders, in, other_out) && may_route(senders, &senders[other], out))
			return true;
	}
	return false;
}

/* An input that is not seen to wait, that is in no tree, and that could feed this output. */
static const struct sender *quiet_input(const struct tracing *tracing, const struct sender *beside,
					const struct sender *out)
{
	const struct sender *in;

	if (beside->receiver == NO_PORT || tracing->marks[beside->receiver].grown_in)
		return NULL;
	in = &tracing->senders[beside->receiver];
	if (sender_waits(in) || in->busy < FEEDER_FROM / 4 ||
	    in->bytes < out->bytes * FEEDER_FROM || !may_route(tracing->senders, in, out))
		return NULL;
	return in;
}

/*
 * A host need not wait to feed a root, and many have no XmitWait or are not polled. If all the
 * quiet inputs are needed to account for the traffic, they feed it. Otherwise only those do that
 * the match gave it.
 */
static void add_quiet_feeders(struct tracing *tracing, const struct tree *tree, uint32_t parent,
			      float unexplained)
{
	uint32_t port = tracing->forest->branches[parent].port;
	const struct sender *out = &tracing->senders[port];
	struct switch_ports ports = switch_of(tracing, out);
	float offered = 0;
	bool unsure;

	FOR_EACH_OUTPUT(beside, &ports) {
		const struct sender *in = quiet_input(tracing, beside, out);

		offered += in ? in->bytes : 0;
	}
	unsure = offered > unexplained * RATE_SLACK;
	FOR_EACH_OUTPUT(beside, &ports)
		if (beside->receiver != NO_PORT &&
		    (!unsure || tracing->crossings[beside->receiver].streams_to == port) &&
		    quiet_input(tracing, beside, out))
			add_branch(tracing, tree, parent, beside->receiver, unsure);
}

static void add_feeders(struct tracing *tracing, const struct tree *tree, uint32_t parent)
{
	struct forest *forest = tracing->forest;
	uint32_t port = forest->branches[parent].port, first = forest->branch_count;
	const struct sender *out = &tracing->senders[port];
	uint32_t shared = tracing->crossings[port].shared_feeder;
	float unexplained = out->bytes;

	for (uint32_t feeder = tracing->crossings[port].first_feeder; feeder != NO_PORT;
	     feeder = tracing->crossings[feeder].next_feeder) {
		add_branch(tracing, tree, parent, feeder, has_double(tracing, feeder));
		unexplained -= tracing->senders[feeder].bytes;
	}
	if (shared != NO_PORT && first < forest->db->port_count * BRANCHES_PER_PORT) {
		add_branch(tracing, tree, parent, shared, true);
		unexplained -= tracing->senders[shared].bytes;
	}
	if (out->from_switch && tracing->has_quiet_input[out->node] &&
	    unexplained > out->bytes * UNEXPLAINED_FROM)
		add_quiet_feeders(tracing, tree, parent, unexplained);
	forest->branches[parent].first_child = first;
	forest->branches[parent].child_count = forest->branch_count - first;
}

static bool is_worth_reporting(const struct tracing *tracing, const struct tree *tree)
{
	const struct forest *forest = tracing->forest;
	const struct sender *root = &forest->senders[forest->branches[tree->root].port];
	bool plain = sender_is_full(root) ||
		     (tree->cause != CAUSE_UNKNOWN && stalls_for(root, REPORT_IF_PLAIN_FROM));

	FOR_EACH_BRANCH(branch, forest, tree)
		if (tracing->crossings[branch->port].contended ||
		    stalls_for(&forest->senders[branch->port],
			       plain ? REPORT_IF_PLAIN_FROM : REPORT_FROM))
			return true;
	return false;
}

static void complete_tree(const struct tracing *tracing, struct tree *tree)
{
	const struct forest *forest = tracing->forest;
	struct branch *root = &forest->branches[tree->root];

	FOR_EACH_BRANCH(branch, forest, tree) {
		const struct sender *sender = &forest->senders[branch->port];
		const struct marks *marks = &tracing->marks[branch->port];

		branch->in_loop = marks->in_loop && marks->end == root->port;
		branch->path_unsure =
			branch->unsure || forest->branches[branch->parent].path_unsure;
		tree->waiting += sender_waits(sender);
		tree->harm += sender->likely_stall * sender->capacity;
	}
	for (struct branch *branch = root + tree->size - 1; branch > root; branch--)
		forest->branches[branch->parent].behind += branch->behind + 1;
}

static void grow_tree(struct tracing *tracing, uint32_t port)
{
	struct forest *forest = tracing->forest;
	struct tree tree = { .root = forest->branch_count, .cause = cause_of(tracing, port), .likely = true };
	struct tree *trees;

	add_branch(tracing, &tree, tree.root, port, false);
	for (uint32_t next = tree.root; next < forest->branch_count; next++)
		add_feeders(tracing, &tree, next);
	tree.size = forest->branch_count - tree.root;
	if (tracing->failed || !is_worth_reporting(tracing, &tree))
		return;
	complete_tree(tracing, &tree);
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
	if (a->harm != b->harm)
		return a->harm < b->harm ? 1 : -1;
	return (a->root > b->root) - (a->root < b->root);
}

static void grow_trees(struct tracing *tracing)
{
	struct forest *forest = tracing->forest;
	uint32_t ports = forest->db->port_count;

	for (uint32_t port = 0; port < ports; port++) {
		const struct sender *sender = &tracing->senders[port];

		tracing->marks[port].end = NO_PORT;
		if (sender->receiver != NO_PORT && !sender_waits(sender))
			tracing->has_quiet_input[sender->far_node] = true;
	}
	for (uint32_t port = 0; port < ports; port++)
		follow_downstream(tracing, port);
	for (uint32_t port = 0; port < ports && !tracing->failed; port++)
		if (is_root(tracing, port))
			grow_tree(tracing, port);
	if (forest->tree_count)
		qsort(forest->trees, forest->tree_count, sizeof(*forest->trees), by_harm);
}

bool forest_trace(struct forest *forest, const struct pm_db *db, struct pm_error *error)
{
	struct sender *senders = senders_measure(db);
	struct crossing *crossings = senders ? crossings_match(db, senders) : NULL;
	struct marks *marks = crossings ? calloc(db->port_count + 1, sizeof(*marks)) : NULL;
	bool *quiet = marks ? calloc(db->node_count + 1, sizeof(*quiet)) : NULL;
	struct tracing tracing = { forest, senders, crossings, marks, quiet, .failed = !quiet };

	*forest = (struct forest){ .db = db, .senders = senders };
	if (quiet)
		grow_trees(&tracing);
	free(crossings);
	free(marks);
	free(quiet);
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
