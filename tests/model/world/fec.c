/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "fec.h"

#include <infiniband/mad.h>
#include <math.h>
#include <string.h>

#include "random.h"

#define WEAK_SHARE 0.9

/* Below this mean, a count is drawn event by event. */
#define FEW 30

static const double bits_per_lane[PM_SPEEDS] = { [PM_FDR] = 14.0625e9,
						 [PM_EDR] = 25.78125e9,
						 [PM_HDR] = 53.125e9,
						 [PM_NDR] = 106.25e9,
						 [PM_XDR] = 212.5e9 };

/* Above 0, and at most 1. */
static double uniform(uint64_t *random)
{
	return (double)(random_below(random, UINT32_MAX) + 1) / UINT32_MAX;
}

double model_normal(uint64_t *random)
{
	double radius = sqrt(-2 * log(uniform(random)));

	return radius * cos(2 * M_PI * uniform(random));
}

static uint64_t poisson(uint64_t *random, double mean)
{
	uint64_t count = 0;

	if (mean >= FEW)
		return (uint64_t)fmax(mean + sqrt(mean) * model_normal(random) + 0.5, 0);
	while ((mean += log(uniform(random))) > 0)
		count++;
	return count;
}

static void add(uint32_t *counter, uint64_t events)
{
	*counter += (uint32_t)PM_MIN(events, UINT32_MAX - *counter);
}

static void count(struct model_fec *fec, enum model_fec_counter counter, uint64_t events)
{
	add(&fec->port[counter], events);
	fec->truth[counter] += events;
}

void model_fec_correct(struct model_fec *fec, uint32_t lane, uint64_t symbols)
{
	add(&fec->lane[lane], symbols);
	/* Under RS-FEC, one block in ten needs two corrections. */
	count(fec, MODEL_CORRECTED, fec->fire_code ? symbols : symbols - symbols / 11);
	count(fec, MODEL_SYMBOLS, fec->fire_code ? 0 : symbols);
}

void model_fec_lose(struct model_fec *fec, uint64_t blocks)
{
	count(fec, MODEL_UNCORRECTABLE, blocks);
}

void model_fec_run(struct model_fec *fec, struct pm_link link, int64_t now_us)
{
	double seconds = fec->counted_us ? (double)(now_us - fec->counted_us) / 1e6 : 0;
	double errors = fec->ber * bits_per_lane[link.speed] * link.lanes * seconds;

	fec->counted_us = PM_MAX(fec->counted_us, now_us);
	if (seconds <= 0)
		return;
	for (uint32_t lane = 0; lane < link.lanes; lane++) {
		double share = !fec->weak_lane		  ? 1.0 / link.lanes :
			       lane + 1 == fec->weak_lane ? WEAK_SHARE :
							    (1 - WEAK_SHARE) / (link.lanes - 1);

		model_fec_correct(fec, lane, poisson(&fec->random, errors * share));
	}
	model_fec_lose(fec, poisson(&fec->random, fec->uncorrectable_per_s * seconds));
}

void model_fec_wipe(struct model_fec *fec)
{
	memset(fec->lane, 0, sizeof(fec->lane));
	memset(fec->port, 0, sizeof(fec->port));
}

void model_fec_serve(struct model_fec *fec, bool set, uint8_t *request, uint8_t *reply)
{
	enum MAD_FIELDS first_lane = fec->fire_code ? IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F :
						      IB_PESC_RSFEC_FEC_CORR_SYMBOL_CTR_LANE0_F;

	/* Which bit selects which counter is not public, so only perfquery's way is honoured. */
	if (set && mad_get_field64(request, 0, IB_PESC_COUNTER_SELECT_F) == UINT64_MAX)
		model_fec_wipe(fec);
	for (uint32_t lane = 0; lane < MODEL_LANES; lane++)
		if (fec->lane[lane] && !fec->hides_lanes)
			mad_set_field(reply, 0, first_lane + lane, fec->lane[lane]);
	if (fec->fire_code) {
		mad_set_field(reply, 0, IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE1_F,
			      fec->port[MODEL_UNCORRECTABLE]);
		return;
	}
	mad_set_field(reply, 0, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, fec->port[MODEL_CORRECTED]);
	mad_set_field(reply, 0, IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F,
		      fec->port[MODEL_UNCORRECTABLE]);
	mad_set_field(reply, 0, IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F, fec->port[MODEL_SYMBOLS]);
}

void model_fec_draw(struct model_fec *fec, uint64_t *random)
{
	/* In standard deviations. Nothing is known below the median, so that half mirrors the
	 * other. */
	static const struct {
		double at, ber;
	} points[] = { { 0, 4e-9 }, { 2.326, 1e-7 }, { 3.090, 7e-6 }, { 4.0, 5e-4 } };
	double at = fmin(model_normal(random), points[3].at);
	uint32_t from = at < points[1].at ? 0 : at < points[2].at ? 1 : 2;
	double way = (at - points[from].at) / (points[from + 1].at - points[from].at);

	fec->ber = points[from].ber * pow(points[from + 1].ber / points[from].ber, way);
	fec->uncorrectable_per_s = random_one_in(random, 2) ? 0.1 * uniform(random) : 0;
	fec->random = random_below(random, UINT64_MAX);
}
