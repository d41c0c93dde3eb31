/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "crossing.h"

#include <math.h>
#include <stdlib.h>

/* Gaps between two rates. */
#define SAME_RATE 0.01F
#define AS_CLOSE 0.005F

/* Of a link's capacity. */
#define STREAM_FROM 0.25F
#define BUSY_FROM 0.75F
#define BUSY_IF_DEGRADED_FROM 0.55F
#define SATURATED_FROM 0.97F

/* For shares that are 1 but for errors in the rates. */
#define NEARLY_ALL 0.9F

/* An output serves its inputs in turn, so none that waits for it gets less of its traffic. */
#define LEAST_SHARE 0.001F

/* A link that is full only in bursts is a likely root if it is so much busier than any other. */
#define FAR_BUSIER 1.5F

#define MOST_PORTS 256

/* The linked ports of one switch. */
struct crossbar {
	const struct sender *senders;
	struct crossing *crossings;
	const struct sender *outputs[MOST_PORTS + 1], *inputs[MOST_PORTS + 1]; /* up to a NULL */
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(each, list) \
	for (const struct sender *const *each##_at = (list), *each = *each##_at; each; \
	     each = *++each##_at)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct crossing *crossing_of(const struct crossbar *bar, const struct sender *sender)
{
	return &bar->crossings[sender - bar->senders];
}

static bool same_rate(const struct sender *a, const struct sender *b)
{
	return fabsf(a->bytes - b->bytes) < a->bytes * SAME_RATE;
}

static bool is_saturated(const struct sender *out)
{
	return out->busy + out->likely_stall >= SATURATED_FROM;
}

static bool waits_longer(const struct sender *in, const struct sender *out)
{
	return longest_likely_stall(in) >= out->likely_stall + HARM_FROM;
}

/* An input with no XmitWait is not trusted to fill a slower link without waiting for it. */
static inline bool could_pass(const struct crossbar *bar, const struct sender *in,
			      const struct sender *out)
{
	if (!same_rate(in, out) || !may_route(bar->senders, in, out))
		return false;
	if (!in->has_wait)
		return sender_is_full(in) || !is_saturated(out);
	return !waits_longer(in, out) && out->least_stall < in->most_stall + HARM_FROM;
}

/*
 * A link can be full and hold up nobody, if all that it sends is one input's stream. Outputs whose
 * rates are as close to the stream's as any share that excuse.
 */
static void pass_stream(const struct crossbar *bar, const struct sender *in)
{
	const struct sender *closest[MOST_PORTS];
	uint32_t count = 0;
	float least_gap = 1;

	FOR_EACH(out, bar->outputs)
		if (could_pass(bar, in, out))
			least_gap = PM_MIN(least_gap, rate_gap(in, out));
	if (least_gap == 1)
		return;
	FOR_EACH(out, bar->outputs)
		if (could_pass(bar, in, out) && rate_gap(in, out) <= least_gap + AS_CLOSE)
			closest[count++] = out;
	for (uint32_t i = 0; i < count; i++)
		crossing_of(bar, closest[i])->passed_through += 1.0F / (float)count;
	crossing_of(bar, in)->is_stream = in->has_wait || sender_is_full(in);
}

/* A sound host pauses now and then, and by too long a tick that looks like harm. */
static enum confidence judge_host(const struct sender *out)
{
	if (out->to_switch || !stalls_for(out, HARM_FROM))
		return NO_ROOT;
	return out->least_stall >= HARM_FROM || stalls_for(out, CLEAR_HARM_FROM) ? LIKELY_ROOT :
										   POSSIBLE_ROOT;
}

/* A busy link is a root if inputs wait for longer than it does, or may do so unseen. */
static enum confidence judge_link(const struct crossbar *bar, const struct sender *out)
{
	float passed = crossing_of(bar, out)->passed_through, held_up = 0;
	bool at_limit = is_saturated(out) || out->degraded, holds_up = false;

	if (out->busy < (out->degraded ? BUSY_IF_DEGRADED_FROM : BUSY_FROM) || passed > NEARLY_ALL)
		return NO_ROOT;
	if (out->least_stall > out->busy / 2) /* it only passes the waiting on */
		return NO_ROOT;
	FOR_EACH(in, bar->inputs) {
		if (!may_route(bar->senders, in, out))
			continue;
		holds_up |= waits_longer(in, out);
		if (!crossing_of(bar, in)->is_stream &&
		    (in->has_wait ? waits_longer(in, out) : at_limit))
			held_up += in->bytes;
	}

	bool filled = held_up >= out->bytes * NEARLY_ALL; /* by those inputs alone */

	if (!holds_up && !filled)
		return NO_ROOT;
	if (passed >= 0.5F)
		return passed == 0.5F && filled && is_saturated(out) ? LIKELY_ROOT : POSSIBLE_ROOT;
	return out->busy >= SATURATED_FROM || (filled && (at_limit || sender_is_full(out))) ?
		       LIKELY_ROOT :
		       POSSIBLE_ROOT;
}

static void make_root(struct crossing *crossing, enum confidence confidence)
{
	if (confidence > crossing->root)
		crossing->root = confidence;
}

/* An input waits for an output only while that is sending or waiting itself. */
static bool outlasts(const struct sender *in, const struct sender *out)
{
	return in->least_stall * NEARLY_ALL > out->busy + out->most_stall;
}

static inline enum fit fit_of(const struct sender *senders, const struct crossing *crossings,
			      const struct sender *in, const struct sender *out)
{
	const struct crossing *crossing = &crossings[out - senders];

	if ((!sender_waits(out) && !crossing->root) || is_u_turn(senders, in, out) ||
	    outlasts(in, out) || (in->bytes < out->bytes * LEAST_SHARE && out->busy >= HARM_FROM))
		return FIT_NONE;
	if (is_valley(in, out))
		return FIT_BY_VALLEY;
	if (same_rate(in, out))
		return FIT_SAME_RATE;
	return crossing->has_twin ? FIT_TAKEN : FIT_PLAIN;
}

bool waits_for(const struct sender *senders, const struct crossing *crossings, uint32_t input,
	       uint32_t output)
{
	return crossings[input].held_by != NO_PORT &&
	       fit_of(senders, crossings, &senders[input], &senders[output]) <=
		       crossings[input].best_fit;
}

static void find_holder(const struct crossbar *bar, const struct sender *in)
{
	struct crossing *crossing = crossing_of(bar, in);

	crossing->best_fit = FIT_NONE;
	FOR_EACH(out, bar->outputs) {
		enum fit fit = fit_of(bar->senders, bar->crossings, in, out);

		if (fit < crossing->best_fit) {
			crossing->best_fit = fit;
			crossing->held_by = (uint32_t)(out - bar->senders);
		}
		if (fit == FIT_SAME_RATE)
			break;
	}
}

/* The busiest output may have been full in bursts, and so may the busiest that passes no stream. */
static void guess_bursts(const struct crossbar *bar, const struct sender *in)
{
	const struct sender *busiest = NULL, *streamless = NULL;
	float second = 0;

	FOR_EACH(out, bar->outputs) {
		if (!may_route(bar->senders, in, out) || !out->has_wait || out->busy < HARM_FROM ||
		    outlasts(in, out))
			continue;
		if (busiest)
			second = PM_MAX(second, PM_MIN(out->busy, busiest->busy));
		if (!busiest || out->busy > busiest->busy)
			busiest = out;
		if (!crossing_of(bar, out)->passed_through &&
		    (!streamless || out->busy > streamless->busy))
			streamless = out;
	}
	if (!busiest)
		return;

	/* A link between switches carries many flows, so it may have a stream's rate by chance. */
	bool likely = (busiest->to_switch && busiest->busy >= BUSY_FROM) ||
		      (busiest == streamless && busiest->busy > second * FAR_BUSIER);

	make_root(crossing_of(bar, busiest), likely ? LIKELY_ROOT : POSSIBLE_ROOT);
	if (streamless)
		make_root(crossing_of(bar, streamless), POSSIBLE_ROOT);
}

/* True if it waits for a likely root, or for an output that waits in its turn. */
static bool is_explained(const struct crossbar *bar, const struct sender *in)
{
	FOR_EACH(out, bar->outputs)
		if ((sender_waits(out) || crossing_of(bar, out)->root == LIKELY_ROOT) &&
		    fit_of(bar->senders, bar->crossings, in, out) <=
			    PM_MIN(crossing_of(bar, in)->best_fit, FIT_TAKEN))
			return true;
	return false;
}

static void find_roots(const struct crossbar *bar)
{
	FOR_EACH(in, bar->inputs)
		if (in->busy >= STREAM_FROM)
			pass_stream(bar, in);
	FOR_EACH(out, bar->outputs) {
		make_root(crossing_of(bar, out), judge_host(out));
		make_root(crossing_of(bar, out), judge_link(bar, out));
	}
	FOR_EACH(in, bar->inputs) {
		const struct crossing *input = crossing_of(bar, in);

		if (!stalls_for(in, CLEAR_HARM_FROM))
			continue;
		find_holder(bar, in);
		if (!is_explained(bar, in))
			guess_bursts(bar, in);
		if (input->best_fit == FIT_SAME_RATE)
			bar->crossings[input->held_by].has_twin = true;
	}
}

/* Again, now that the roots and the twins are known. Waiting that nothing explains ends here. */
static void find_holders(const struct crossbar *bar)
{
	FOR_EACH(in, bar->inputs) {
		struct crossing *input = crossing_of(bar, in);

		if (sender_waits(in))
			find_holder(bar, in);
		if (input->held_by == NO_PORT && stalls_for(in, CLEAR_HARM_FROM))
			make_root(input, POSSIBLE_ROOT);
	}
}

struct crossing *crossings_find(const struct pm_db *db, const struct sender *senders)
{
	struct crossing *crossings = calloc(db->port_count + 1, sizeof(*crossings));
	struct crossbar bar = { .senders = senders, .crossings = crossings };

	if (!crossings)
		return NULL;
	for (uint32_t i = 0; i < db->port_count; i++)
		crossings[i] = (struct crossing){ .best_fit = FIT_NONE, .held_by = NO_PORT };
	PM_FOR_EACH_NODE(node, db) {
		struct switch_ports ports = ports_of(senders, node);
		uint32_t count = 0;
		bool waited_for = false;

		if (node->type != PM_NODE_SWITCH)
			continue;
		FOR_EACH_OUTPUT(out, &ports) {
			if (out->receiver == NO_PORT)
				continue;
			waited_for |= sender_waits(out) || sender_waits(&senders[out->receiver]) ||
				      !senders[out->receiver].has_wait;
			bar.outputs[count] = out;
			bar.inputs[count++] = &senders[out->receiver];
		}
		if (!waited_for)
			continue;
		bar.outputs[count] = bar.inputs[count] = NULL;
		find_roots(&bar);
		find_holders(&bar);
	}
	return crossings;
}
