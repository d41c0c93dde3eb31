/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The bit error rates that are left after correction. See docs/ber.md. */
#ifndef OSMPERFMGR_SIGNAL_RESIDUAL_H
#define OSMPERFMGR_SIGNAL_RESIDUAL_H

#include "osmperfmgr/db/db.h"

/* Uncorrectable blocks over the bits signalled. Negative if there were too few to tell. */
double pm_port_effective_ber(const struct pm_port *port);

/* A negative rate is none. False if memory is short. */
bool pm_port_set_effective_ber(struct pm_port *port, double ber);

/* Takes the blocks between two readings. With "partial", a clear has hidden some of them. */
void pm_count_uncorrectable(struct pm_port *port, uint64_t blocks, int64_t interval_ms,
			    bool partial);

/* So many symbol errors over the bits of one alert window. Negative if down, or below HDR. */
double pm_symbol_ber_of(const struct pm_db *db, const struct pm_port *port, uint64_t errors);

/* The same for the port's recent ones. Negative also if it has not been read. */
double pm_port_symbol_ber(const struct pm_db *db, const struct pm_port *port);

#endif
