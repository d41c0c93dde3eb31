/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * With no forwarding table, the counters must tell where a switch sends each input's traffic. An
 * output sends what its inputs bring, and shares itself equally among those that wait. So we look
 * for the match of waiting inputs to outputs that fits those two facts at the least cost.
 */
#include "crossing.h"

#include <stdlib.h>
#include <string.h>

#include "streams.h"

#define MOST_PORTS 256

/* An output that is neither full nor waiting may have been full for a part of the interval. */
#define BURSTY_OUTPUTS 3 /* in each direction */
#define BURSTY_FROM 0.08F

/* Of a link's capacity. Management packets alone stay far below it. */
#define NOISE 0.002F

/*
 * The unit of cost is one input whose rate does not fit at all. The values were tuned with
 * tests/congestion/survey.
 */
#define COST_SHORTFALL 1.0F	 /* an output sends more than its inputs bring */
#define COST_SURPLUS 0.6F	 /* or less, as when they also carry other traffic */
#define COST_UNEQUAL 1.6F	 /* its inputs have unequal shares */
#define COST_UNFED 0.45F	 /* it is full or waits, and holds up nobody */
#define COST_PASSED_THROUGH 0.5F /* it holds up somebody, though a stream explains it */
#define COST_BURSTY 1.6F	 /* or though it is idle, by how much */
#define COST_BURSTY_IF_DEGRADED 0.4F
#define COST_TOO_IDLE 1.2F /* an input waits for longer than its output is occupied */
#define COST_TOO_IDLE_IF_BURSTY 6.0F
#define COST_OTHER_TIMES 0.5F /* the two are occupied for different shares of the time */
#define COST_VALLEY 1.5F
#define COST_UNHELD 5.0F /* an input waits for no output */
#define COST_UNHELD_IF_DOUBTFUL 1.9F
#define COST_IMPOSSIBLE 1000.0F

/* These are shared out among all waiting ports, which bounds the time however many wait. */
#define STEPS_IN_ALL 400000
#define PAIRS_IN_ALL 1000000

#define STEPS_PER_PAIR 200
#define FIRST_TOLERANCE 0.6F

struct input {
	const struct sender *sender;
	uint32_t output; /* index in outputs */
	float cost;	 /* of that pair, whatever else the output holds up */
};

/* Of the inputs that are matched to an output. */
struct sums {
	double count, bytes, squares;
};

struct output {
	const struct sender *sender; /* NULL for the first, which stands for no output at all */
	struct sums sums;
	float noise;
	float cost, cost_unfed, cost_fed;
	bool passed_through;
};

struct matching {
	struct switch_ports ports;
	uint32_t steps_per_input, pairs_per_input;
	uint32_t input_count, output_count;
	uint32_t first_climbing; /* the outputs that send away from the hosts come last */
	struct input inputs[MOST_PORTS];
	struct output outputs[MOST_PORTS + 1];
	unsigned short random[3];
};

static bool is_blocked(const struct sender *out)
{
	return sender_waits(out) || sender_is_full(out);
}

static int by_bytes_falling(const void *left, const void *right)
{
	const struct sender *a = ((const struct input *)left)->sender;
	const struct sender *b = ((const struct input *)right)->sender;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return (a > b) - (a < b);
}

static float cost_unheld(const struct sender *in)
{
	return in->least_stall >= WAITING_FROM ? COST_UNHELD : COST_UNHELD_IF_DOUBTFUL;
}

/* False if nothing waits for this switch, seen or unseen. */
static bool find_inputs(struct matching *matching)
{
	bool unseen = false;

	matching->input_count = 0;
	FOR_EACH_OUTPUT(out, &matching->ports) {
		const struct sender *in = input_at(&matching->ports, out);

		unseen |= in && !in->has_wait;
		if (in && sender_waits(in))
			matching->inputs[matching->input_count++] =
				(struct input){ .sender = in, .cost = cost_unheld(in) };
	}
	qsort(matching->inputs, matching->input_count, sizeof(*matching->inputs), by_bytes_falling);
	return matching->input_count || unseen;
}

static void add_output(struct matching *matching, const struct sender *out)
{
	struct output *output = &matching->outputs[matching->output_count++];

	*output = (struct output){ .sender = out,
				   .noise = out->capacity * NOISE + 1,
				   .passed_through = is_passed_through(&matching->ports, out) };
	if (!is_blocked(out))
		output->cost_fed =
			(1 - out->busy) * (out->degraded ? COST_BURSTY_IF_DEGRADED : COST_BURSTY);
	else if (!output->passed_through)
		output->cost = output->cost_unfed = COST_UNFED;
	else
		output->cost_fed = COST_PASSED_THROUGH;
}

static void add_outputs(struct matching *matching, bool climbing)
{
	const struct sender *busiest[BURSTY_OUTPUTS + 1];
	uint32_t count = 0;

	FOR_EACH_OUTPUT(out, &matching->ports) {
		uint32_t place = count;

		if ((out->climb > 0) != climbing)
			continue;
		if (is_blocked(out) || (out->degraded && out->busy >= BURSTY_FROM)) {
			add_output(matching, out);
		} else if (out->has_wait && out->busy >= BURSTY_FROM) {
			for (; place && busiest[place - 1]->busy < out->busy; place--)
				busiest[place] = busiest[place - 1];
			busiest[place] = out;
			count = PM_MIN(count + 1, BURSTY_OUTPUTS);
		}
	}
	for (uint32_t i = 0; i < count; i++)
		add_output(matching, busiest[i]);
}

static void find_outputs(struct matching *matching)
{
	matching->outputs[0] = (struct output){ .sender = NULL };
	matching->output_count = 1;
	add_outputs(matching, false);
	matching->first_climbing = matching->output_count;
	add_outputs(matching, true);
}

static float pair_cost(const struct matching *matching, const struct input *input, uint32_t output)
{
	const struct sender *in = input->sender, *out = matching->outputs[output].sender;

	if (!out)
		return cost_unheld(in);

	/* An input waits for an output only while that is sending or waiting itself. */
	float occupied = out->busy + out->likely_stall;
	float excess = PM_MAX(in->likely_stall - occupied, 0);

	if (is_u_turn(matching->ports.senders, in, out) ||
	    (!is_blocked(out) && in->least_stall > 2 * occupied))
		return COST_IMPOSSIBLE;
	return excess * (is_blocked(out) ? COST_TOO_IDLE : COST_TOO_IDLE_IF_BURSTY) +
	       COST_OTHER_TIMES * rate_gap(in->busy + in->likely_stall, occupied, WAITING_FROM) +
	       (is_valley(in, out) ? COST_VALLEY : 0);
}

static float output_cost(const struct output *output, struct sums sums)
{
	if (!output->sender || !sums.count)
		return output->cost_unfed;

	/* By Jain's index of fairness: 0 for equal shares, and count - 1 if one has all. */
	double least = (double)output->noise * output->noise;
	double unequal = sums.count - (sums.bytes * sums.bytes + sums.count * least) /
					      (PM_MAX(sums.squares, 0) + least);
	float brought = (float)PM_MAX(sums.bytes, 0), sent = output->sender->bytes;

	return output->cost_fed + COST_UNEQUAL * (float)unequal +
	       (brought > sent ? COST_SURPLUS : COST_SHORTFALL) * (float)(sums.count + 1) / 2 *
		       rate_gap(brought, sent, output->noise);
}

/* "sign" is 1 to add the input and -1 to take it away. NULL changes nothing. */
static struct sums with(struct sums sums, const struct input *input, double sign)
{
	double bytes = input ? input->sender->bytes : 0;

	return (struct sums){ sums.count + (input ? sign : 0), sums.bytes + sign * bytes,
			      sums.squares + sign * bytes * bytes };
}

/*
 * Moves an input to another output, in exchange for "other" unless that is NULL, if the cost rises
 * by less than the tolerance.
 */
static void try_move(struct matching *matching, struct input *input, uint32_t target,
		     struct input *other, float tolerance)
{
	uint32_t origin = input->output;
	struct output *from = &matching->outputs[origin], *to = &matching->outputs[target];
	float cost = pair_cost(matching, input, target);
	float other_cost = other ? pair_cost(matching, other, origin) : 0;
	float rise =
		cost - input->cost + (other ? other_cost - other->cost : 0) - from->cost - to->cost;

	/* No cost is negative, so the rest can only add to it. */
	if (origin == target || rise >= tolerance)
		return;

	struct sums left = with(with(from->sums, input, -1), other, 1);
	struct sums joined = with(with(to->sums, input, 1), other, -1);
	float left_cost = output_cost(from, left), joined_cost = output_cost(to, joined);

	if (rise + left_cost + joined_cost >= tolerance)
		return;
	from->sums = left;
	from->cost = left_cost;
	to->sums = joined;
	to->cost = joined_cost;
	*input = (struct input){ input->sender, target, cost };
	if (other)
		*other = (struct input){ other->sender, origin, other_cost };
}

/* 1, unless so many ports wait that we can afford to look at only some of these. */
static uint32_t stride_over(const struct matching *matching, uint32_t count)
{
	return count / (matching->pairs_per_input + 1) + 1;
}

/* Each input in turn goes where it fits best, given where the others are. */
static void settle(struct matching *matching, bool with_valleys)
{
	for (uint32_t i = 0; i < matching->input_count; i++) {
		struct input *input = &matching->inputs[i];
		uint32_t end = with_valleys || input->sender->climb >= 0 ? matching->output_count :
									   matching->first_climbing;
		uint32_t stride = stride_over(matching, end);

		for (uint32_t target = (i + with_valleys) % stride; target < end; target += stride)
			try_move(matching, input, target, NULL, 0);
	}
}

static uint32_t pick(struct matching *matching, uint32_t count)
{
	return (uint32_t)nrand48(matching->random) % count;
}

/* Threshold accepting: random moves, which may at first make the match worse. */
static void search(struct matching *matching, uint32_t steps)
{
	/* The same counters always give the same answer. */
	memset(matching->random, 0, sizeof(matching->random));
	for (uint32_t left = steps; left; left--) {
		struct input *input = &matching->inputs[pick(matching, matching->input_count)];
		struct input *other =
			left % 2 ? &matching->inputs[pick(matching, matching->input_count)] : NULL;
		float share = (float)left / (float)steps;

		try_move(matching, input,
			 other ? other->output : pick(matching, matching->output_count), other,
			 FIRST_TOLERANCE * share * share * share);
	}
}

/* The input that best accounts for an output's traffic with what its own output does not take. */
static const struct sender *find_shared_feeder(const struct matching *matching, uint32_t index)
{
	const struct output *output = &matching->outputs[index];
	uint32_t stride = stride_over(matching, matching->input_count);
	const struct sender *best = NULL;
	float least = COST_VALLEY;

	for (uint32_t i = index % stride; i < matching->input_count; i += stride) {
		const struct input *input = &matching->inputs[i];
		const struct output *own = &matching->outputs[input->output];
		float surplus = (float)own->sums.bytes - (own->sender ? own->sender->bytes : 0);
		float spare = PM_MIN(PM_MAX(surplus, 0), input->sender->bytes);
		float cost = pair_cost(matching, input, index) +
			     rate_gap(spare, output->sender->bytes, output->noise);

		if (cost < least) {
			least = cost;
			best = input->sender;
		}
	}
	return best;
}

static uint32_t port_of(const struct matching *matching, const struct sender *sender)
{
	return sender ? (uint32_t)(sender - matching->ports.senders) : NO_PORT;
}

static void record(const struct matching *matching, struct crossing *crossings)
{
	for (uint32_t i = matching->input_count; i--;) {
		const struct input *input = &matching->inputs[i];
		uint32_t port = port_of(matching, input->sender);
		uint32_t holder = port_of(matching, matching->outputs[input->output].sender);

		if (holder == NO_PORT)
			continue;
		crossings[port].held_by = holder;
		crossings[port].next_feeder = crossings[holder].first_feeder;
		crossings[holder].first_feeder = port;
	}
	for (uint32_t i = 1; i < matching->output_count; i++) {
		const struct output *output = &matching->outputs[i];
		struct crossing *crossing = &crossings[port_of(matching, output->sender)];

		if (!output->sums.count && output->cost_unfed > 0)
			crossing->shared_feeder =
				port_of(matching, find_shared_feeder(matching, i));
		crossing->contended =
			!output->passed_through && is_fed_unseen(&matching->ports, output->sender);
	}
}

static void match_switch(struct matching *matching, struct crossing *crossings)
{
	if (!find_inputs(matching))
		return;
	find_outputs(matching);
	for (uint32_t i = 0; i < matching->input_count; i++)
		matching->outputs[0].sums =
			with(matching->outputs[0].sums, &matching->inputs[i], 1);
	settle(matching, false);
	search(matching, matching->input_count * PM_MIN(matching->steps_per_input,
							STEPS_PER_PAIR * matching->output_count));
	settle(matching, true);
	record(matching, crossings);
}

struct crossing *crossings_match(const struct pm_db *db, const struct sender *senders)
{
	struct crossing *crossings = calloc(db->port_count + 1, sizeof(*crossings));
	struct matching *matching = malloc(sizeof(*matching));
	uint32_t waiting = 1;

	if (!crossings || !matching) {
		free(crossings);
		free(matching);
		return NULL;
	}
	for (uint32_t i = 0; i < db->port_count; i++) {
		crossings[i] = (struct crossing){ NO_PORT, NO_PORT, NO_PORT, NO_PORT, false };
		waiting += sender_waits(&senders[i]);
	}
	matching->steps_per_input = STEPS_IN_ALL / waiting;
	matching->pairs_per_input = PAIRS_IN_ALL / waiting;
	PM_FOR_EACH_NODE(node, db) {
		matching->ports = ports_of(senders, node);
		if (node->type == PM_NODE_SWITCH)
			match_switch(matching, crossings);
	}
	free(matching);
	return crossings;
}
