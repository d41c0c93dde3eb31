/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which samples answer for a span, and what of it they leave out. */
#ifndef CLI_HISTORY_COVERAGE_H
#define CLI_HISTORY_COVERAGE_H

#include <stdio.h>

#include "store/samples.h"

/* A count belongs to the sweep that read it: one after since_ms, and up to until_ms. */
struct coverage {
	int64_t since_ms, until_ms;
	struct sample first, last;
	int64_t missing_ms; /* how much of the span was not recorded */
	bool short_counts;  /* a sample says that counts may be missing */
};

/*
 * A since_ms of 0 is the start of the history. Says on "notes" what is missing. If that is all of
 * the span, the store fails.
 */
bool coverage_find(struct coverage *coverage, struct store *store, int64_t since_ms,
		   int64_t until_ms, FILE *notes);

/* The same for a list of events. Gaps in the middle need no note: they are events themselves. */
void coverage_of_events(struct store *store, int64_t since_ms, int64_t until_ms, FILE *notes);

#endif
