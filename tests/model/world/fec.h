/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port's error correction: what it counts as time passes, and the registers that show it. */
#ifndef TESTS_MODEL_WORLD_FEC_H
#define TESTS_MODEL_WORLD_FEC_H

#include "osmperfmgr/ib/link.h"

#define MODEL_LANES 12

enum model_fec_counter { MODEL_CORRECTED, MODEL_UNCORRECTABLE, MODEL_SYMBOLS, MODEL_FEC_COUNTERS };

/* All zeros is RS-FEC with nothing to correct. */
struct model_fec {
	double ber;
	double uncorrectable_per_s;
	uint8_t weak_lane; /* counted from 1: it has nine in ten of the errors. 0 for none. */
	bool fire_code;
	bool hides_lanes;   /* their counters read 0 */
	int64_t counted_us; /* up to when; 0 if it has not begun */
	uint64_t random;
	uint32_t lane[MODEL_LANES], port[MODEL_FEC_COUNTERS];
	uint64_t truth[MODEL_FEC_COUNTERS];
};

/* Counts what happens by chance until then. Call it before changing a rate. */
void model_fec_run(struct model_fec *fec, struct pm_link link, int64_t now_us);

void model_fec_correct(struct model_fec *fec, uint32_t lane, uint64_t symbols);
void model_fec_lose(struct model_fec *fec, uint64_t blocks);
void model_fec_wipe(struct model_fec *fec);

/* Serves PortExtendedSpeedsCounters, given the data of the request and of the reply. */
void model_fec_serve(struct model_fec *fec, bool set, uint8_t *request, uint8_t *reply);

/*
 * Draws a port like those of one public snapshot of 30,458: a median rate of 4e-9, a 99th
 * percentile of 1e-7, a 99.9th of 7e-6 and a maximum of 5e-4, and uncorrectable blocks on half.
 */
void model_fec_draw(struct model_fec *fec, uint64_t *random);

/* From the standard normal distribution. */
double model_normal(uint64_t *random);

#endif
