/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a port's error correction has counted, and the raw bit error rate that follows. These move
 * on every port that has them, so they lie in an array of their own, sorted by port.
 */
#ifndef OSMPERFMGR_DB_FEC_H
#define OSMPERFMGR_DB_FEC_H

#include "osmperfmgr/db/db.h"

#define PM_FEC_COUNTERS 3
#define PM_FEC_USUAL_LANES 4
#define PM_NO_LANE (-1)

struct pm_fec {
	uint32_t port : 21;	 /* its index in the DB */
	uint32_t worst_lane : 4; /* counted from 1; 0 if unknown */
	uint32_t lopsided : 1;	 /* that lane has ten times the errors of the next */
	uint32_t ber_floor : 1;	 /* a counter was full, so the rate is at least raw_ber */
	uint32_t read : 1;	 /* it has totals */
	uint32_t fire_code : 1;	 /* the older code, which counts blocks and no symbols */
	uint32_t lanes_at_ms;	 /* the monotonic clock at the last reading, cut short; 0 if none */
	uint32_t lane[PM_FEC_USUAL_LANES]; /* last readings */
	uint32_t baseline[PM_FEC_COUNTERS];
	uint32_t total_low[PM_FEC_COUNTERS];
	uint16_t total_high[PM_FEC_COUNTERS];
	uint16_t earlier; /* its usual rate, as pm_ber_level() gives it; 0 if unknown */
	float raw_ber;	  /* negative if unknown */
};

_Static_assert(PM_MAX_PORTS <= 1 << 21, "a port's index has outgrown struct pm_fec");

/* NULL if the port has none. The next pm_fec_add() or change of topology may move it. */
struct pm_fec *pm_fec_find(const struct pm_db *db, const struct pm_port *port);

/* Finds it, or adds one with nothing known. NULL if memory is short. Fastest in port order. */
struct pm_fec *pm_fec_add(struct pm_db *db, const struct pm_port *port);

#endif
