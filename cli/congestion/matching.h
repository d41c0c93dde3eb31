/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * With no forwarding table, the counters must tell where a switch sends each input's traffic. An
 * output sends what its inputs bring, and shares itself equally among those that wait. So we look
 * for the match of inputs to outputs that fits those two facts at the least cost.
 */
#ifndef CLI_CONGESTION_MATCHING_H
#define CLI_CONGESTION_MATCHING_H

#include "traffic.h"

#define MOST_PORTS 256

/* The first of the outputs, which stands for sending to no output in particular. */
#define SCATTERED 0

/* The share of time in which a port sends or waits. A counter that filled leaves that open. */
struct occupied {
	float least, most;
};

struct input {
	const struct sender *sender;
	struct occupied occupied;
	bool waits;	 /* else it is a stream, which only accounts for an output's load */
	uint32_t output; /* index in outputs */
	float cost;	 /* of that pair, whatever else goes to the output */
	/* While SCATTERED, it still waits for this output with a small part of its traffic. */
	uint32_t side_output;
	float cost_scattered;
};

/* Of the inputs that are matched to an output. */
struct sums {
	double count, bytes, squares; /* those that wait */
	double streams, stream_bytes;
};

struct output {
	const struct sender *sender; /* NULL for SCATTERED */
	struct occupied occupied;
	struct sums sums;
	float background; /* the bytes that it would send anyway, judging by its neighbours */
	float noise;
	float cost, cost_unfed, cost_fed;
	bool blocked; /* it is full or waits */
	bool passed_through;
};

struct matching {
	struct switch_ports ports;
	uint32_t steps_per_input, pairs_per_input;
	uint32_t input_count, waiting_count, output_count;
	uint32_t first_climbing;	 /* the outputs that send away from the hosts come last */
	struct input inputs[MOST_PORTS]; /* the one that sends most first */
	struct output outputs[MOST_PORTS + 1];
	uint64_t random;
};

static inline bool is_likely_holder(const struct output *output)
{
	return output->blocked && !output->passed_through;
}

/* Matches each input to an output. The same counters always give the same answer. */
void matching_solve(struct matching *matching);

/* 1, unless so many ports wait that we can afford to look at only some of these. */
static inline uint32_t stride_over(const struct matching *matching, uint32_t count)
{
	return count / (matching->pairs_per_input + 1) + 1;
}

#endif
