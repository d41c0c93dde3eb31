/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Some ports' figures over a span, in steps of equal length. */
#ifndef CLI_HISTORY_SERIES_H
#define CLI_HISTORY_SERIES_H

#include "coverage.h"
#include "osmperfmgr/health/view.h"

/* All but the errors are negative if unknown. Rates are of what the port sends. */
struct figure {
	double mean, peak;
};

struct point {
	struct figure bytes, utilisation, wait_ticks, stall;
	double raw_ber; /* the highest */
	uint64_t errors;
	uint16_t heat, rx_loss, tx_loss; /* the worst, as facts: see port_facts.h */
	bool unread;			 /* no errors are known, since the port was not read */
	bool errors_lower_bound, ber_lower_bound, load_lower_bound, wait_lower_bound;
};

struct step {
	int64_t since_ms, until_ms;
	bool recorded;
};

struct series {
	int64_t step_ms;
	uint32_t step_count;
	struct step *steps;
	struct point *points; /* by port, and then by step */
};

/* A round length that gives at most so many steps, none of them shorter than a sample. */
int64_t series_step_ms(struct store *store, const struct coverage *coverage, uint32_t most_steps);

/* Failures are the store's, and series_free() must follow. */
void series_read(struct series *series, struct store *store, const struct coverage *coverage,
		 int64_t step_ms, const struct pm_port_view *ports, uint32_t port_count);
void series_free(struct series *series);

#endif
