/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The rates that move on every port: those of one sample, and their means and peaks over many. */
#ifndef CLI_HISTORY_LOADS_H
#define CLI_HISTORY_LOADS_H

#include "facts.h"
#include "osmperfmgr/db/db.h"

/* A rate as the upper bits of a float, rounded to so many bits of fraction. */
uint16_t level_of(double rate, uint32_t fraction_bits);
float rate_of_level(uint16_t level, uint32_t fraction_bits);

/* Of one rate of one port. */
struct load {
	float sum;    /* of rates, each times its weight */
	float weight; /* in milliseconds; 0 if the rate is unknown */
	float peak;
};

/* All zeros is an empty one. */
struct loads {
	struct load (*of)[PM_RATES]; /* by slot and enum pm_rate; to be freed */
	uint32_t slots;
};

/* Makes all rates of so many slots unknown. False if memory is short. */
bool loads_reset(struct loads *loads, uint32_t slots);

static inline void load_add(struct load *load, float mean, float peak, float weight)
{
	load->sum += mean * weight;
	load->weight += weight;
	load->peak = PM_MAX(load->peak, peak);
}

/* Negative if unknown. */
static inline double load_mean(const struct load *load)
{
	return load->weight > 0 ? (double)load->sum / load->weight : -1;
}

/* The bit that a rate's counter has in FACT_FILLED. */
static inline pm_set rate_bit(uint32_t rate)
{
	return PM_BIT(PM_FIRST_TRAFFIC + rate);
}

/* A full counter is stored as a rate of "at least 0", which means that the rate is unknown. */
static inline double load_known_mean(const struct load *load, bool filled)
{
	return filled && load->sum <= 0 ? -1 : load_mean(load);
}

/* A sample, if given that time's facts, which name each port's peer. With NULL, a summary. */
bool loads_encode(const struct loads *loads, const struct facts *facts, struct bytes *block);

/* These add a block to the loads. False if it is damaged. */
bool loads_add_sample(struct loads *loads, const struct unpacker *block, const struct facts *facts,
		      float weight);
bool loads_add_summary(struct loads *loads, const struct unpacker *block, float weight);

#endif
