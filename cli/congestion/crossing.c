/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Chooses the ports of each switch that take part in its match, and reads the result. */
#include "crossing.h"

#include <float.h>
#include <stdlib.h>

#include "costs.h"
#include "streams.h"

/* An output that is neither full nor waiting may have been full for a part of the interval. */
#define BURSTY_OUTPUTS 3 /* in each direction */
#define BURSTY_FROM 0.08F

/* Of a link's capacity. An input that is not seen to wait joins the match from the first two. */
#define STREAM_FROM 0.3F
#define STREAM_IF_UNSEEN_FROM 0.05F
#define UNEXPLAINED_FROM 0.15F
#define SATURATED_FROM 0.97F

/* A busy link that waits even for this share of the time may have met a second bottleneck. */
#define FAINT_FROM 0.0075F

/* An input that fits worse than this is no shared feeder. */
#define COST_NO_FEEDER 1.5F

/* These are shared out among all waiting ports, which bounds the time however many wait. */
#define STEPS_IN_ALL 400000
#define PAIRS_IN_ALL 1000000

static int by_bytes_falling(const void *left, const void *right)
{
	const struct sender *a = ((const struct input *)left)->sender;
	const struct sender *b = ((const struct input *)right)->sender;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return (a > b) - (a < b);
}

static bool is_held_up(const struct sender *in)
{
	return sender_waits(in) || (in->busy >= STREAM_FROM && in->likely_stall >= FAINT_FROM);
}

/* False if nothing waits for this switch, seen or unseen. */
static bool is_waited_for(const struct switch_ports *ports)
{
	FOR_EACH_OUTPUT(out, ports) {
		const struct sender *in = input_at(ports, out);

		if (in && (!in->has_wait || is_held_up(in)))
			return true;
	}
	return false;
}

/* Keeps the busiest "most" of the senders that it is given, the busiest first. */
static void keep_busiest(const struct sender **busiest, uint32_t *count, uint32_t most,
			 const struct sender *sender)
{
	uint32_t place = *count;

	for (; place && busiest[place - 1]->busy < sender->busy; place--)
		busiest[place] = busiest[place - 1];
	busiest[place] = sender;
	*count = PM_MIN(*count + 1, most);
}

/* A stream that is seen not to wait matters only to an output that does not wait either. */
static void find_inputs(struct matching *matching)
{
	const struct sender *streams[MOST_PORTS + 1];
	uint32_t stream_count = 0, most_streams = 0;

	for (uint32_t i = 1; i < matching->output_count; i++)
		most_streams += matching->outputs[i].sender->least_stall < WAITING_FROM;
	matching->input_count = matching->waiting_count = 0;
	FOR_EACH_OUTPUT(out, &matching->ports) {
		const struct sender *in = input_at(&matching->ports, out);

		if (!in)
			continue;

		bool waits = is_held_up(in);

		matching->waiting_count += waits;
		if (waits || (!in->has_wait && in->busy >= STREAM_IF_UNSEEN_FROM))
			matching->inputs[matching->input_count++] =
				(struct input){ .sender = in, .waits = waits };
		else if (in->busy >= STREAM_FROM)
			keep_busiest(streams, &stream_count, most_streams, in);
	}
	for (uint32_t i = 0; i < stream_count; i++)
		matching->inputs[matching->input_count++] = (struct input){ .sender = streams[i] };
	qsort(matching->inputs, matching->input_count, sizeof(*matching->inputs), by_bytes_falling);
}

/* The mean rate of the outputs in one direction that send at most so much. 0 for a lone one. */
static float mean_bytes(const struct switch_ports *ports, bool climbing, float most)
{
	double sum = 0, count = 0;

	FOR_EACH_OUTPUT(out, ports) {
		if (out->receiver == NO_PORT || (out->climb > 0) != climbing || out->bytes > most)
			continue;
		sum += out->bytes;
		count++;
	}
	return count > 1 ? (float)(sum / count) : 0;
}

static void add_output(struct matching *matching, const struct sender *out, float background)
{
	matching->outputs[matching->output_count++] =
		(struct output){ .sender = out,
				 .background = PM_MIN(background, out->bytes),
				 .passed_through = is_passed_through(&matching->ports, out) };
}

static void add_outputs(struct matching *matching, bool climbing)
{
	const struct sender *busiest[BURSTY_OUTPUTS + 1];
	/* The quieter outputs show what each would send without the congestion. */
	float background = mean_bytes(&matching->ports, climbing,
				      mean_bytes(&matching->ports, climbing, FLT_MAX));
	uint32_t count = 0;

	FOR_EACH_OUTPUT(out, &matching->ports) {
		if ((out->climb > 0) != climbing)
			continue;
		if (sender_is_blocked(out) || (out->degraded && out->busy >= BURSTY_FROM))
			add_output(matching, out, background);
		else if (out->has_wait && out->busy >= BURSTY_FROM)
			keep_busiest(busiest, &count, BURSTY_OUTPUTS, out);
	}
	for (uint32_t i = 0; i < count; i++)
		add_output(matching, busiest[i], background);
}

static void find_outputs(struct matching *matching)
{
	matching->outputs[SCATTERED] = (struct output){ .sender = NULL };
	matching->output_count = 1;
	add_outputs(matching, false);
	matching->first_climbing = matching->output_count;
	add_outputs(matching, true);
}

/*
 * What an output sends beyond its streams and the background. A saturated one fits a stream and
 * a set of waiting inputs equally well, so the match's choice between the two counts for nothing.
 */
static float unexplained_bytes(const struct output *output)
{
	if (output->sender->busy >= SATURATED_FROM)
		return output->sender->bytes;
	return PM_MAX(output->sender->bytes - (float)output->sums.stream_bytes - output->background,
		      0);
}

/* The input that best accounts for an output's traffic with what its own output does not take. */
static const struct sender *find_shared_feeder(const struct matching *matching, uint32_t index)
{
	const struct output *output = &matching->outputs[index];
	uint32_t stride = stride_over(matching, matching->input_count);
	float unexplained = unexplained_bytes(output), least = COST_NO_FEEDER;
	const struct sender *best = NULL;

	if (!sender_waits(output->sender) &&
	    unexplained < output->sender->capacity * UNEXPLAINED_FROM)
		return NULL;
	for (uint32_t i = index % stride; i < matching->input_count; i += stride) {
		const struct input *input = &matching->inputs[i];

		if (!sender_waits(input->sender) || input->output == index)
			continue;

		const struct output *own = &matching->outputs[input->output];
		float surplus = (float)own->sums.bytes - (own->sender ? own->sender->bytes : 0);
		float spare = PM_MIN(PM_MAX(surplus, 0), input->sender->bytes);
		float cost = pair_cost(matching, input, index) +
			     rate_gap(spare, unexplained, output->noise);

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

static void record_inputs(const struct matching *matching, struct crossing *crossings)
{
	for (uint32_t i = matching->input_count; i--;) {
		const struct input *input = &matching->inputs[i];
		uint32_t port = port_of(matching, input->sender);
		uint32_t output = input->output == SCATTERED ? input->side_output : input->output;
		uint32_t holder = port_of(matching, matching->outputs[output].sender);

		if (!input->waits) {
			crossings[port].streams_to = holder;
		} else if (holder != NO_PORT) {
			crossings[port].held_by = holder;
			crossings[port].next_feeder = crossings[holder].first_feeder;
			crossings[holder].first_feeder = port;
		}
	}
}

/* A host that sends at its full rate fits any full output, and so settles nothing about one. */
static bool has_telling_feeder(const struct sender *senders, const struct crossing *crossings,
			       uint32_t port)
{
	for (uint32_t feeder = crossings[port].first_feeder; feeder != NO_PORT;
	     feeder = crossings[feeder].next_feeder)
		if (!sender_is_full(&senders[port]) || senders[feeder].from_switch ||
		    !sender_is_full(&senders[feeder]))
			return true;
	return false;
}

static void record_outputs(const struct matching *matching, struct crossing *crossings)
{
	for (uint32_t i = 1; i < matching->output_count; i++) {
		const struct output *output = &matching->outputs[i];
		uint32_t port = port_of(matching, output->sender);

		if (is_likely_holder(output) &&
		    !has_telling_feeder(matching->ports.senders, crossings, port))
			crossings[port].shared_feeder =
				port_of(matching, find_shared_feeder(matching, i));
		crossings[port].contended =
			!output->passed_through && is_fed_unseen(&matching->ports, output->sender);
	}
}

static void match_switch(struct matching *matching, struct crossing *crossings)
{
	find_outputs(matching);
	find_inputs(matching);
	matching_solve(matching);
	record_inputs(matching, crossings);
	record_outputs(matching, crossings);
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
		crossings[i] =
			(struct crossing){ NO_PORT, NO_PORT, NO_PORT, NO_PORT, NO_PORT, false };
		waiting += is_held_up(&senders[i]);
	}
	matching->steps_per_input = STEPS_IN_ALL / waiting;
	matching->pairs_per_input = PAIRS_IN_ALL / waiting;
	PM_FOR_EACH_NODE(node, db) {
		matching->ports = ports_of(senders, node);
		if (node->type == PM_NODE_SWITCH && is_waited_for(&matching->ports))
			match_switch(matching, crossings);
	}
	free(matching);
	return crossings;
}
