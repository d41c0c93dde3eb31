/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The values were tuned with tests/model/congestion/survey. */
#include "costs.h"

/* Of an output's rate. */
#define COST_SHORTFALL 0.7F  /* it sends more than the inputs that wait for it bring */
#define COST_SURPLUS 0.6F    /* or less, as when they also carry other traffic */
#define COST_UNEQUAL 1.6F    /* they have unequal shares */
#define COST_BIG_STREAM 1.5F /* a stream gets more than they do, and yet does not wait */
#define COST_OTHER_RATE 0.2F /* a stream that goes there has another rate */
#define COST_IMBALANCE 0.5F  /* all its inputs and the background do not add up to it */

/* Of whom an output holds up. */
#define COST_UNFED 0.2F		 /* nobody, though it is full or waits */
#define COST_PASSED_THROUGH 0.5F /* somebody, though a stream explains it */
#define COST_BURSTY 1.4F	 /* or though it is idle, by how much */
#define COST_BURSTY_IF_DEGRADED 0.4F
#define COST_ORDINARY 0.5F /* and sends little more than its neighbours */

/* Of an input that waits. */
#define COST_OTHER_TIMES 0.5F	  /* its output is occupied for another share of the time */
#define COST_OUTLASTS_BURSTS 2.5F /* for a smaller one, and is neither full nor waiting */
#define COST_VALLEY 1.5F
#define COST_SIDE 0.2F		/* it waits for an output that takes little of its traffic */
#define COST_SIDE_OCCUPIED 0.4F /* by how seldom it is idle */
#define COST_SIDE_TWIN 0.3F	/* though another input has the very same rate */
#define COST_UNHELD 5.0F	/* it waits for no output */
#define COST_UNHELD_IF_DOUBTFUL 1.9F
#define COST_IMPOSSIBLE 1000.0F

/* Of a link's capacity. Management packets alone stay far below the first. */
#define NOISE 0.002F
#define ORDINARY_SPREAD 0.3F

/* The gap between two rates that only equal shares of one output explain. */
#define TWIN_RATE 0.004F

static struct occupied occupied_for(const struct sender *sender)
{
	return (struct occupied){ sender->busy + sender->likely_stall,
				  sender->busy + longest_likely_stall(sender) };
}

void price_output(struct output *output)
{
	const struct sender *out = output->sender;

	output->noise = out->capacity * NOISE + 1;
	output->occupied = occupied_for(out);
	output->blocked = sender_is_blocked(out);
	if (!output->blocked)
		output->cost_fed =
			(1 - out->busy) * (out->degraded ? COST_BURSTY_IF_DEGRADED : COST_BURSTY) +
			COST_ORDINARY * output->background / (out->bytes + 1);
	else if (output->passed_through)
		output->cost_fed = COST_PASSED_THROUGH;
	else
		output->cost_unfed = COST_UNFED;
	output->cost = output_cost(output, &output->sums);
}

static bool has_twin(const struct matching *matching, const struct input *input)
{
	const struct input *first = PM_MAX(input, matching->inputs + 1) - 1;
	const struct input *end = matching->inputs + matching->input_count;

	for (const struct input *other = first; other < end && other <= input + 1; other++)
		if (other != input && other->waits &&
		    rate_gap(input->sender->bytes, other->sender->bytes, 1) < TWIN_RATE)
			return true;
	return false;
}

/*
 * A few packets for a blocked output are enough to stall an input, whatever else it carries. Its
 * rate then says nothing about that output, and must not be fitted to an idle one instead.
 */
void price_input(const struct matching *matching, struct input *input)
{
	const struct sender *in = input->sender;
	uint32_t stride = stride_over(matching, matching->output_count);
	float side;

	if (!input->waits)
		return;
	input->occupied = occupied_for(in);
	side = COST_SIDE + COST_SIDE_OCCUPIED * input->occupied.most +
	       (has_twin(matching, input) ? COST_SIDE_TWIN : 0);
	input->cost = in->least_stall >= WAITING_FROM ? COST_UNHELD : COST_UNHELD_IF_DOUBTFUL;
	for (uint32_t i = 1 + (uint32_t)(input - matching->inputs) % stride;
	     i < matching->output_count && input->cost > side; i += stride) {
		float cost = is_likely_holder(&matching->outputs[i]) ?
				     side + pair_cost(matching, input, i) :
				     COST_IMPOSSIBLE;

		if (cost < input->cost) {
			input->cost = cost;
			input->side_output = i;
		}
	}
	input->cost_scattered = input->cost;
}

/* An input waits for an output only while that is sending or waiting itself. */
static float times_cost(struct occupied in, const struct output *output)
{
	struct occupied out = output->occupied;

	if (in.least > out.most)
		return (output->blocked ? COST_OTHER_TIMES : COST_OUTLASTS_BURSTS) *
		       rate_gap(in.least, out.most, WAITING_FROM);
	return in.most < out.least ? COST_OTHER_TIMES * rate_gap(in.most, out.least, WAITING_FROM) :
				     0;
}

/* A stream that is seen not to wait cannot pass through an output that does. */
static float stream_cost(const struct sender *in, const struct output *output)
{
	const struct sender *out = output->sender;

	if (is_valley(in, out) || (in->has_wait && out->least_stall >= WAITING_FROM))
		return COST_IMPOSSIBLE;
	return COST_OTHER_RATE * rate_gap(in->bytes, out->bytes, output->noise);
}

float pair_cost(const struct matching *matching, const struct input *input, uint32_t index)
{
	const struct output *output = &matching->outputs[index];
	const struct sender *in = input->sender, *out = output->sender;

	if (index == SCATTERED)
		return input->cost_scattered;
	if (is_u_turn(matching->ports.senders, in, out))
		return COST_IMPOSSIBLE;
	if (!input->waits)
		return stream_cost(in, output);
	if (!output->blocked && in->least_stall > 2 * output->occupied.most)
		return COST_IMPOSSIBLE;
	return times_cost(input->occupied, output) + (is_valley(in, out) ? COST_VALLEY : 0);
}

/* What an output sends must come from somewhere, whether it holds anybody up or not. */
static float balance_cost(const struct output *output, float brought)
{
	float excess = output->sender->bytes - brought;
	float spread = output->background + output->sender->capacity * ORDINARY_SPREAD + 1;

	return COST_IMBALANCE * (excess < 0 ? -excess : PM_MAX(excess - output->background, 0)) /
	       spread;
}

static float shares_cost(const struct output *output, const struct sums *sums)
{
	/* By Jain's index of fairness: 0 for equal shares, and count - 1 if one has all. */
	double least = (double)output->noise * output->noise;
	double unequal = sums->count - (sums->bytes * sums->bytes + sums->count * least) /
					       (PM_MAX(sums->squares, 0) + least);
	float cost = COST_UNEQUAL * (float)PM_MAX(unequal, 0);

	if (sums->streams && sums->stream_bytes * sums->count > sums->bytes * sums->streams)
		cost += COST_BIG_STREAM * rate_gap((float)(sums->stream_bytes / sums->streams),
						   (float)(sums->bytes / sums->count),
						   output->noise);
	return cost;
}

float output_cost(const struct output *output, const struct sums *sums)
{
	if (!output->sender)
		return 0;

	float brought = (float)PM_MAX(sums->bytes, 0), sent = output->sender->bytes;
	float cost = balance_cost(output, brought + (float)sums->stream_bytes), misfit;

	if (!sums->count)
		return cost + output->cost_unfed;
	if (brought > sent)
		misfit = COST_SURPLUS * rate_gap(brought, sent, output->noise);
	else
		misfit = COST_SHORTFALL * PM_MAX(sent - brought - output->background, 0) /
			 (sent + output->noise);
	return cost + output->cost_fed + shares_cost(output, sums) +
	       misfit * (float)(sums->count + 1) / 2;
}
