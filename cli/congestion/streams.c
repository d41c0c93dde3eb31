/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "streams.h"

/* Gaps between rates. */
#define SAME_RATE 0.03F
#define CLEARLY_CLOSER 0.002F

/* Of a link's capacity. With no sight of the waiting, only so much load makes a root. */
#define SATURATED_FROM 0.95F
#define SATURATED_IF_DEGRADED_FROM 0.55F

/* Of its traffic. */
#define UNSEEN_FROM 0.3F

static bool same_rate(const struct sender *a, const struct sender *b)
{
	return a->bytes > b->bytes * (1 - SAME_RATE) && b->bytes > a->bytes * (1 - SAME_RATE);
}

/* An input that may be waiting unseen is a stream only if it has no time left to wait. */
static bool is_stream_like(const struct sender *in, const struct sender *out)
{
	return in && same_rate(in, out) && (in->has_wait ? !sender_waits(in) : sender_is_full(in));
}

/* True if no other output's rate is nearly as close to this input's. */
static bool fits_best(const struct switch_ports *ports, const struct sender *in,
		      const struct sender *out)
{
	float gap = rate_gap(in->bytes, out->bytes, 1) + CLEARLY_CLOSER;

	FOR_EACH_OUTPUT(other, ports)
		if (other != out && sender_is_full(other) && may_route(ports->senders, in, other) &&
		    rate_gap(in->bytes, other->bytes, 1) < gap)
			return false;
	return true;
}

bool is_passed_through(const struct switch_ports *ports, const struct sender *out)
{
	uint32_t streams = 0, routable = 0, rivals = 0;

	if (out->least_stall >= WAITING_FROM || !sender_is_full(out))
		return false;
	FOR_EACH_OUTPUT(other, ports) {
		const struct sender *in = input_at(ports, other);
		bool stream = is_stream_like(in, out);

		streams += stream;
		routable += stream && may_route(ports->senders, in, out);
		rivals += same_rate(other, out);
	}
	if (!routable || streams >= rivals)
		return routable > 0;
	FOR_EACH_OUTPUT(other, ports) {
		const struct sender *in = input_at(ports, other);

		if (is_stream_like(in, out) && may_route(ports->senders, in, out) &&
		    fits_best(ports, in, out))
			return true;
	}
	return false;
}

bool is_fed_unseen(const struct switch_ports *ports, const struct sender *out)
{
	float unseen = 0;
	bool saturated = sender_is_full(out) && out->busy + out->least_stall >= SATURATED_FROM;

	if (!saturated && !(out->degraded && out->busy >= SATURATED_IF_DEGRADED_FROM))
		return false;
	FOR_EACH_OUTPUT(other, ports) {
		const struct sender *in = input_at(ports, other);

		if (in && !in->has_wait && may_route(ports->senders, in, out))
			unseen += in->bytes;
	}
	return unseen > out->bytes * UNSEEN_FROM;
}
