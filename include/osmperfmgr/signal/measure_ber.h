/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns two readings of a port's FEC counters into a raw bit error rate. See docs/ber.md. */
#ifndef OSMPERFMGR_SIGNAL_MEASURE_BER_H
#define OSMPERFMGR_SIGNAL_MEASURE_BER_H

#include "osmperfmgr/db/fec.h"

struct pm_ber_context {
	int64_t mono_us;
	bool reread;	    /* it follows another in the same sweep, around a clear of ours */
	bool master_clears; /* we are a standby */
};

/* For a sample that has the FEC counters, before the ledger books it. */
void pm_measure_ber(struct pm_db *db, struct pm_port *port, const struct pm_sample *sample,
		    struct pm_ber_context context);

/* The port's other counters have begun again, so these may have too. */
void pm_fec_note_reset(struct pm_db *db, struct pm_port *port);

/* The time since the reading that the next rate will begin at. Negative if there is none. */
int64_t pm_fec_age_ms(const struct pm_fec *fec, int64_t mono_us);

/* What the port's FEC counters come to in a second at its last rate. */
double pm_fec_counts_per_second(const struct pm_fec *fec, const struct pm_port *port);

#endif
