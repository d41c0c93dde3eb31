/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "matching.h"

#include "costs.h"

#define STEPS_PER_PAIR 50
#define FIRST_TOLERANCE 0.6F

/* Knuth's, for a linear congruential generator. nrand48() is too slow for so many moves. */
#define RANDOM_FACTOR 6364136223846793005U

/* "sign" is 1 to add the input and -1 to take it away. NULL changes nothing. */
static inline void count_in(struct sums *sums, const struct input *input, double sign)
{
	if (!input)
		return;

	double bytes = input->sender->bytes;

	if (input->waits) {
		sums->count += sign;
		sums->bytes += sign * bytes;
		sums->squares += sign * bytes * bytes;
	} else {
		sums->streams += sign;
		sums->stream_bytes += sign * bytes;
	}
}

static inline struct sums exchange(struct sums sums, const struct input *leaving,
				   const struct input *joining)
{
	count_in(&sums, leaving, -1);
	count_in(&sums, joining, 1);
	return sums;
}

/*
 * Moves an input to another output, in exchange for "other" unless that is NULL, if the cost rises
 * by less than the tolerance.
 */
static void try_move(struct matching *matching, struct input *input, uint32_t target,
		     struct input *other, float tolerance)
{
	uint32_t origin = input->output;

	if (origin == target)
		return;

	struct output *from = &matching->outputs[origin], *to = &matching->outputs[target];
	float cost = pair_cost(matching, input, target);
	float other_cost = other ? pair_cost(matching, other, origin) : 0;
	float rise =
		cost - input->cost + (other ? other_cost - other->cost : 0) - from->cost - to->cost;

	/* No cost is negative, so the rest can only add to it. */
	if (rise >= tolerance)
		return;

	struct sums joined = exchange(to->sums, other, input);
	float joined_cost = output_cost(to, &joined);

	if (rise + joined_cost >= tolerance)
		return;

	struct sums left = exchange(from->sums, input, other);
	float left_cost = output_cost(from, &left);

	if (rise + joined_cost + left_cost >= tolerance)
		return;
	from->sums = left;
	from->cost = left_cost;
	to->sums = joined;
	to->cost = joined_cost;
	input->output = target;
	input->cost = cost;
	if (other) {
		other->output = origin;
		other->cost = other_cost;
	}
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
	matching->random = matching->random * RANDOM_FACTOR + 1;
	return (uint32_t)((matching->random >> 32) * count >> 32);
}

/* Threshold accepting: random moves, which may at first make the match worse. */
static void search(struct matching *matching, uint32_t steps)
{
	matching->random = 0;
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

void matching_solve(struct matching *matching)
{
	for (uint32_t i = 1; i < matching->output_count; i++)
		price_output(&matching->outputs[i]);
	for (uint32_t i = 0; i < matching->input_count; i++) {
		price_input(matching, &matching->inputs[i]);
		count_in(&matching->outputs[SCATTERED].sums, &matching->inputs[i], 1);
	}
	settle(matching, false);
	search(matching, PM_MIN(matching->waiting_count * matching->steps_per_input,
				matching->input_count * matching->output_count * STEPS_PER_PAIR));
	settle(matching, true);
}
