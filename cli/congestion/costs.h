/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How badly a match fits the counters. The unit is one input whose rate does not fit at all. */
#ifndef CLI_CONGESTION_COSTS_H
#define CLI_CONGESTION_COSTS_H

#include "matching.h"

/* Sets the costs of an output that has no input yet. */
void price_output(struct output *output);

/* Sets the costs of an input that has no output yet, and its side_output. */
void price_input(const struct matching *matching, struct input *input);

/* Neither is ever negative. */
float pair_cost(const struct matching *matching, const struct input *input, uint32_t index);
float output_cost(const struct output *output, const struct sums *sums);

#endif
