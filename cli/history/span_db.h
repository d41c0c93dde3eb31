/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A span of the history as a DB, so that it is shown and judged as the present is. Its recent
 * errors are those of the span, its rates the means, and its cabling and totals those of the end.
 * Each link has its slowest rate and highest BER, and every alert that it had in the span.
 */
#ifndef CLI_HISTORY_SPAN_DB_H
#define CLI_HISTORY_SPAN_DB_H

#include "coverage.h"
#include "osmperfmgr/db/db.h"

/* On a port of such a DB: some of its counts in the span may be missing. */
#define SPAN_PORT_SHORT PM_PORT_BASELINE_SUSPECT

/* NULL if the store has failed. Says on "notes", unless that is NULL, if the cabling changed. */
struct pm_db *span_db(struct store *store, const struct coverage *coverage, FILE *notes);

/* *peaks, to be freed, becomes each port's most bytes sent a second in any sample. */
struct pm_db *span_db_with_peaks(struct store *store, const struct coverage *coverage, FILE *notes,
				 float **peaks);

/* The fabric at one sample. NULL if that is none. */
struct pm_db *span_db_of_sample(struct store *store, struct sample sample);

#endif
