/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * With no forwarding table, the counters must tell where a switch sends each input's traffic. An
 * output sends what its inputs bring, and shares itself equally among those that wait. So we look
 * for the match of waiting inputs to outputs that fits those two facts at the least cost.
 */
#include "crossing.h"

#include <stdlib.h>
#include <string.h>

#define MOST_PORTS 256

/* An output that is neither full nor waiting may have been full for a part of the interval. */
#define BURSTY_OUTPUTS 4
#define BURSTY_FROM 0.08F

/* Of a link's capacity. With no sight of the waiting, only so much load makes a root. */
#define SATURATED_FROM 0.95F
#define SATURATED_IF_DEGRADED_FROM 0.55F
#define UNSEEN_FROM 0.3F /* of its traffic */

/* Of a link's capacity. Management packets alone stay far below it. */
#define NOISE 0.002F

/* An input that brings this nearly all of an output's traffic explains why that is full. */
#define SAME_RATE 0.03F
#define CLEARLY_CLOSER 0.002F

/* The unit of cost is one input whose rate does not fit at all. tests/congestion/survey set these.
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

/* The search's steps are shared out among all waiting ports, which bounds its time. */
#define STEPS_IN_ALL 600000
#define STEPS_PER_PAIR 200
#define FIRST_TOLERANCE 0.6F

struct input {
	uint32_t port;
	uint32_t output; /* index in outputs */
	float bytes;
	float cost[MOST_PORTS + 1]; /* of each output, whatever else that holds up */
};

/* Of the inputs that are matched to an output. */
struct sums {
	float count, bytes, squares;
};

struct output {
	uint32_t port; /* NO_PORT for the first, which stands for no output at all */
	float bytes, noise;
	float cost_unfed, cost_fed;
	struct sums sums;
	bool passed_through;
};

struct matching {
	const struct sender *senders;
	uint32_t first_port, port_count; /* of the switch */
	uint32_t input_count, output_count;
	struct input inputs[MOST_PORTS];
	struct output outputs[MOST_PORTS + 1];
	unsigned short random[3];
};

static const struct sender *far_sender(const struct matching *matching, uint32_t port)
{
	uint32_t far = matching->senders[port].receiver;

	return far == NO_PORT ? NULL : &matching->senders[far];
}

static bool is_blocked(const struct sender *out)
{
	return sender_waits(out) || sender_is_full(out);
}

static int by_bytes_falling(const void *left, const void *right, void *context)
{
	const struct sender *senders = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (senders[a].bytes != senders[b].bytes)
		return senders[a].bytes < senders[b].bytes ? 1 : -1;
	return (a > b) - (a < b);
}

static void find_inputs(struct matching *matching)
{
	const struct sender *senders = matching->senders;
	uint32_t ports[MOST_PORTS], count = 0;

	for (uint32_t i = 0; i < matching->port_count; i++) {
		const struct sender *in = far_sender(matching, matching->first_port + i);

		if (in && sender_waits(in))
			ports[count++] = (uint32_t)(in - senders);
	}
	qsort_r(ports, count, sizeof(*ports), by_bytes_falling, (void *)senders);
	for (uint32_t i = 0; i < count; i++) {
		matching->inputs[i].port = ports[i];
		matching->inputs[i].bytes = senders[ports[i]].bytes;
	}
	matching->input_count = count;
}

/* True if no other output's rate is nearly as close to this input's. */
static bool fits_best(const struct matching *matching, const struct sender *in,
		      const struct sender *out)
{
	const struct sender *first = &matching->senders[matching->first_port];
	float gap = rate_gap(in->bytes, out->bytes, 1) + CLEARLY_CLOSER;

	for (const struct sender *other = first; other < first + matching->port_count; other++)
		if (other != out && sender_is_full(other) &&
		    may_route(matching->senders, in, other) &&
		    rate_gap(in->bytes, other->bytes, 1) < gap)
			return false;
	return true;
}

/* True if a stream that does not wait is what fills this output. */
static bool is_passed_through(const struct matching *matching, const struct sender *out)
{
	uint32_t streams = 0, alike = 0;

	for (uint32_t i = 0; i < matching->port_count; i++) {
		const struct sender *in = far_sender(matching, matching->first_port + i);
		const struct sender *other = &matching->senders[matching->first_port + i];

		alike += sender_is_full(other) && rate_gap(other->bytes, out->bytes, 1) < SAME_RATE;
		if (!in || sender_waits(in) || rate_gap(in->bytes, out->bytes, 1) >= SAME_RATE ||
		    !(in->has_wait || sender_is_full(in)) || !may_route(matching->senders, in, out))
			continue;
		if (fits_best(matching, in, out))
			return true;
		streams++;
	}
	return streams && streams >= alike;
}

static void add_output(struct matching *matching, uint32_t port)
{
	const struct sender *out = &matching->senders[port];
	struct output *output = &matching->outputs[matching->output_count++];

	*output = (struct output){ .port = port,
				   .bytes = out->bytes,
				   .noise = out->capacity * NOISE + 1 };
	output->passed_through =
		!sender_waits(out) && sender_is_full(out) && is_passed_through(matching, out);
	if (!is_blocked(out))
		output->cost_fed =
			(1 - out->busy) * (out->degraded ? COST_BURSTY_IF_DEGRADED : COST_BURSTY);
	else if (!output->passed_through)
		output->cost_unfed = COST_UNFED;
	else
		output->cost_fed = COST_PASSED_THROUGH;
}

static void find_outputs(struct matching *matching)
{
	const struct sender *senders = matching->senders;
	uint32_t busiest[BURSTY_OUTPUTS + 1], count = 0;

	matching->outputs[0] = (struct output){ .port = NO_PORT };
	matching->output_count = 1;
	for (uint32_t i = 0; i < matching->port_count; i++) {
		uint32_t port = matching->first_port + i, place = count;
		const struct sender *out = &senders[port];

		if (is_blocked(out) || (out->degraded && out->busy >= BURSTY_FROM)) {
			add_output(matching, port);
		} else if (out->has_wait && out->busy >= BURSTY_FROM) {
			for (; place && senders[busiest[place - 1]].busy < out->busy; place--)
				busiest[place] = busiest[place - 1];
			busiest[place] = port;
			count = PM_MIN(count + 1, BURSTY_OUTPUTS);
		}
	}
	for (uint32_t i = 0; i < count; i++)
		add_output(matching, busiest[i]);
}

static float pair_cost(const struct sender *senders, const struct sender *in,
		       const struct sender *out)
{
	/* An input waits for an output only while that is sending or waiting itself. */
	float occupied = out->busy + out->likely_stall;
	float excess = PM_MAX(in->likely_stall - occupied, 0);

	if (is_u_turn(senders, in, out) || (!is_blocked(out) && in->least_stall > 2 * occupied))
		return COST_IMPOSSIBLE;
	return excess * (is_blocked(out) ? COST_TOO_IDLE : COST_TOO_IDLE_IF_BURSTY) +
	       COST_OTHER_TIMES * rate_gap(in->busy + in->likely_stall, occupied, WAITING_FROM) +
	       (is_valley(in, out) ? COST_VALLEY : 0);
}

static float output_cost(const struct output *output, struct sums sums)
{
	if (output->port == NO_PORT)
		return 0;
	if (!sums.count)
		return output->cost_unfed;

	/* By Jain's index of fairness: 0 for equal shares, and count - 1 if one has all. */
	float floor = output->noise * output->noise;
	float unequal = sums.count - (sums.bytes * sums.bytes + sums.count * floor) /
					     (PM_MAX(sums.squares, 0) + floor);

	return output->cost_fed + COST_UNEQUAL * unequal +
	       (sums.bytes > output->bytes ? COST_SURPLUS : COST_SHORTFALL) * (sums.count + 1) / 2 *
		       rate_gap(PM_MAX(sums.bytes, 0), output->bytes, output->noise);
}

/* "sign" is 1 to add the input and -1 to take it away. */
static struct sums with(struct sums sums, const struct input *input, float sign)
{
	return (struct sums){ sums.count + sign, sums.bytes + sign * input->bytes,
			      sums.squares + sign * input->bytes * input->bytes };
}

/*
 * Moves an input to another output, in exchange for "other" unless that is NULL, if the cost rises
 * by less than the tolerance.
 */
static bool try_move(struct matching *matching, struct input *input, uint32_t target,
		     struct input *other, float tolerance)
{
	uint32_t origin = input->output;
	struct output *from = &matching->outputs[origin], *to = &matching->outputs[target];
	struct sums left = with(from->sums, input, -1), joined = with(to->sums, input, 1);
	float rise = input->cost[target] - input->cost[origin];

	if (origin == target)
		return false;
	if (other) {
		left = with(left, other, 1);
		joined = with(joined, other, -1);
		rise += other->cost[origin] - other->cost[target];
	}
	rise += output_cost(from, left) - output_cost(from, from->sums) + output_cost(to, joined) -
		output_cost(to, to->sums);
	if (rise >= tolerance)
		return false;
	from->sums = left;
	to->sums = joined;
	input->output = target;
	if (other)
		other->output = origin;
	return true;
}

/* Each input in turn goes where it fits best, given where the others are. */
static void settle(struct matching *matching)
{
	for (uint32_t i = 0; i < matching->input_count; i++)
		for (uint32_t target = 0; target < matching->output_count; target++)
			try_move(matching, &matching->inputs[i], target, NULL, 0);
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

static void price_pairs(struct matching *matching)
{
	const struct sender *senders = matching->senders;

	for (uint32_t i = 0; i < matching->input_count; i++) {
		struct input *input = &matching->inputs[i];
		const struct sender *in = &senders[input->port];

		input->cost[0] =
			in->least_stall >= WAITING_FROM ? COST_UNHELD : COST_UNHELD_IF_DOUBTFUL;
		for (uint32_t o = 1; o < matching->output_count; o++)
			input->cost[o] =
				pair_cost(senders, in, &senders[matching->outputs[o].port]);
		input->output = 0;
		matching->outputs[0].sums = with(matching->outputs[0].sums, input, 1);
	}
}

/* The input that best accounts for an output's traffic with what its own output does not take. */
static uint32_t find_shared_feeder(const struct matching *matching, uint32_t index)
{
	const struct output *output = &matching->outputs[index];
	float least = COST_VALLEY;
	uint32_t best = NO_PORT;

	for (uint32_t i = 0; i < matching->input_count; i++) {
		const struct input *input = &matching->inputs[i];
		const struct output *own = &matching->outputs[input->output];
		float spare = PM_MIN(PM_MAX(own->sums.bytes - own->bytes, 0), input->bytes);
		float cost = input->cost[index] + rate_gap(spare, output->bytes, output->noise);

		if (cost < least) {
			least = cost;
			best = input->port;
		}
	}
	return best;
}

/* True if it is near its limit, and inputs whose waiting we cannot see could have filled it. */
static bool is_fed_unseen(const struct matching *matching, const struct output *output)
{
	const struct sender *out = &matching->senders[output->port];
	bool saturated = out->busy >= (out->degraded ? SATURATED_IF_DEGRADED_FROM : SATURATED_FROM);
	float unseen = 0;

	for (uint32_t i = 0; saturated && i < matching->port_count; i++) {
		const struct sender *in = far_sender(matching, matching->first_port + i);

		if (in && !in->has_wait && may_route(matching->senders, in, out))
			unseen += in->bytes;
	}
	return unseen > out->bytes * UNSEEN_FROM;
}

static void record(const struct matching *matching, struct crossing *crossings)
{
	for (uint32_t i = matching->input_count; i--;) {
		const struct input *input = &matching->inputs[i];
		uint32_t holder = matching->outputs[input->output].port;

		if (holder == NO_PORT)
			continue;
		crossings[input->port].held_by = holder;
		crossings[input->port].next_feeder = crossings[holder].first_feeder;
		crossings[holder].first_feeder = input->port;
	}
	for (uint32_t o = 1; o < matching->output_count; o++) {
		const struct output *output = &matching->outputs[o];

		if (!output->sums.count && output->cost_unfed > 0)
			crossings[output->port].shared_feeder = find_shared_feeder(matching, o);
		crossings[output->port].contended =
			!output->passed_through && is_fed_unseen(matching, output);
	}
}

static void match_switch(struct matching *matching, uint32_t steps_per_input,
			 struct crossing *crossings)
{
	find_inputs(matching);
	find_outputs(matching);
	price_pairs(matching);
	settle(matching);
	search(matching, matching->input_count *
				 PM_MIN(steps_per_input, STEPS_PER_PAIR * matching->output_count));
	settle(matching);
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
	matching->senders = senders;
	PM_FOR_EACH_NODE(node, db) {
		if (node->type != PM_NODE_SWITCH)
			continue;
		matching->first_port = node->ports;
		matching->port_count = pm_node_port_count(node);
		match_switch(matching, STEPS_IN_ALL / waiting, crossings);
	}
	free(matching);
	return crossings;
}
