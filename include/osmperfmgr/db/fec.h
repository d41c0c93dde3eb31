/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a port's error correction has counted, and the raw bit error rate that follows. These move
 * on every port that has them, so they lie in an array of their own, sorted by port.
 */
#ifndef OSMPERFMGR_DB_FEC_H
#define OSMPERFMGR_DB_FEC_H

#include "osmperfmgr/db/db.h"

#define PM_FEC_USUAL_LANES 4
#define PM_NO_LANE (-1)

struct pm_fec {
	uint32_t port : 21;	 /* its index in the DB */
	uint32_t used : 1;	 /* else it only keeps a place */
	uint32_t read : 1;	 /* it has totals */
	uint32_t worst_lane : 4; /* counted from 1; 0 if unknown */
	uint32_t lopsided : 1;	 /* that lane has ten times the errors of the next */
	uint32_t ber_floor : 1;	 /* a counter was full, so the rate is at least raw_ber */
	uint32_t rough : 1;	 /* the rate rests on too few counts to be taken for a level */
	uint32_t measured : 1;	 /* its last two readings gave what rate there is to be had */
	uint32_t blank : 1;	 /* the last reply was all zeros, and was not believed */
	uint32_t read_at_ms;	 /* the monotonic clock, cut short; 0 if no rate can begin there */
	uint32_t lane[PM_FEC_USUAL_LANES]; /* last readings; further lanes are in cells */
	uint32_t baseline[PM_FEC_COUNTERS];
	uint32_t total_low[PM_FEC_COUNTERS];
	uint16_t total_high[PM_FEC_COUNTERS]; /* a cell holds what goes beyond these 48 bits */
	uint16_t earlier; /* its usual rate, as pm_ber_level() gives it; 0 if unknown */
	float raw_ber;	  /* negative if unknown */
};

_Static_assert(PM_MAX_PORTS <= 1 << 21, "a port's index has outgrown struct pm_fec");

/* The place of the port with this index, used or not. NULL if it has none. */
struct pm_fec *pm_fec_search(const struct pm_db *db, uint32_t port);

static inline struct pm_fec *pm_fec_place(const struct pm_db *db, const struct pm_port *port)
{
	if (db->fec_count == db->port_count)
		return &db->fec[port - db->ports];
	return pm_fec_search(db, (uint32_t)(port - db->ports));
}

/* NULL if the port has none. The next pm_fec_add() or change of topology may move it. */
static inline struct pm_fec *pm_fec_find(const struct pm_db *db, const struct pm_port *port)
{
	struct pm_fec *fec = db->fec_count ? pm_fec_place(db, port) : NULL;

	return fec && fec->used ? fec : NULL;
}

/*
 * Finds it, or adds one with nothing known. NULL if memory is short. Each port of the DB then has
 * a place, and is found with no search, until pm_fec_trim().
 */
struct pm_fec *pm_fec_add(struct pm_db *db, const struct pm_port *port);
void pm_fec_trim(struct pm_db *db);

/* The FEC counters, if the port has totals of them. */
static inline pm_set pm_fec_known(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_fec *fec = pm_fec_find(db, port);

	return fec && fec->read ? PM_FEC_SET : 0;
}

/* For ledger.h, through which all others see totals. The first FEC counter is number 0. */
uint64_t pm_fec_total(const struct pm_fec *fec, const struct pm_port *port, uint32_t counter);
void pm_fec_set_total(struct pm_fec *fec, struct pm_port *port, uint32_t counter, uint64_t total);

/* The port's counter of corrections, if that is full and its lanes give no rate either. */
pm_set pm_fec_full(const struct pm_db *db, const struct pm_port *port);

/* No rate is to span this moment. The last one stands until two more readings give the next. */
void pm_fec_interrupt(struct pm_db *db, const struct pm_port *port);

/* Forgets its last rates, and keeps its earlier level. */
void pm_fec_drop_rate(struct pm_db *db, struct pm_port *port);

/* Forgets its rates, as for a cable that has been replaced. */
void pm_fec_start_over(struct pm_db *db, struct pm_port *port);

/*
 * Gives the port what a saved one knew, where it knows nothing itself. If both have totals, it
 * returns their counters, for the caller to choose between.
 */
pm_set pm_fec_inherit(struct pm_db *db, struct pm_port *port, const struct pm_db *saved,
		      const struct pm_port *theirs);

#endif
