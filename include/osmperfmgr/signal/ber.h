/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port's raw bit error rate, as readers see it: that of what the port receives. */
#ifndef OSMPERFMGR_SIGNAL_BER_H
#define OSMPERFMGR_SIGNAL_BER_H

#include "osmperfmgr/db/fec.h"

/* Each rate is negative if it is unknown. */
struct pm_ber {
	double raw;
	double earlier;	   /* the level that this port used to have */
	double median;	   /* of the fabric's ports at this speed */
	int8_t worst_lane; /* from 0, or PM_NO_LANE */
	bool lower_bound;  /* a counter was full, so the true rate may be higher */
	bool lopsided;	   /* the worst lane has ten times the errors of the next */
};

/* No count at all is kept as this earlier level. */
#define PM_LEAST_BER 1e-15

#define PM_UNKNOWN_BER \
	{ \
		.raw = -1, .earlier = -1, .median = -1, .worst_lane = PM_NO_LANE \
	}

struct pm_ber pm_port_ber(const struct pm_db *db, const struct pm_port *port);

/* Its "raw" alone. */
float pm_port_raw_ber(const struct pm_db *db, const struct pm_port *port);

/* For a DB that no sweep fills. Takes all but the median. False if memory is short. */
bool pm_port_set_ber(struct pm_db *db, const struct pm_port *port, struct pm_ber ber);

/* Finds the medians anew, after rates have changed. */
void pm_db_find_median_bers(struct pm_db *db);

/* True for a rise that is worth a look: tenfold, to a rate that chance counts do not reach. */
bool pm_ber_has_risen(double raw, double earlier);

/* A rate in 16 bits, on a scale that is close to logarithmic, and back. */
uint16_t pm_ber_level(double ber);
double pm_ber_of_level(uint16_t level);

#endif
