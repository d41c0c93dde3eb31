/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns readings into totals. docs/exactness.md gives the rules and their limits. */
#ifndef OSMPERFMGR_DB_LEDGER_H
#define OSMPERFMGR_DB_LEDGER_H

#include "osmperfmgr/db/db.h"

/* What one reply said. */
struct pm_sample {
	uint32_t mask; /* the counters in it */
	bool wide;     /* from PortCountersExtended */
	uint64_t value[PM_COUNTERS];
};

/* A port's accounts, unpacked. A total is its baseline plus what is carried. */
struct pm_ledger {
	uint64_t baseline[PM_COUNTERS];
	uint64_t carried[PM_COUNTERS];
	uint32_t lower_bound;
	uint32_t clear_sent;
};

static inline uint64_t pm_ledger_total(const struct pm_ledger *ledger, uint32_t id)
{
	return ledger->baseline[id] + ledger->carried[id];
}

void pm_ledger_load(struct pm_ledger *ledger, const struct pm_port *port);

/* Writes back the counters in the mask, and the marks: all of it or, if memory is short, none. */
bool pm_ledger_store(const struct pm_ledger *ledger, struct pm_port *port, uint32_t mask);

/* Books a sample, and adds what is new to growth[]. "fell" gets the counters that were cleared. */
bool pm_ledger_book(struct pm_port *port, const struct pm_sample *sample,
		    uint64_t growth[PM_COUNTERS], uint32_t *fell);

#endif
