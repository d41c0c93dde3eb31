/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a command needs in order to answer for --since and --until. */
#ifndef CLI_HISTORY_SPAN_H
#define CLI_HISTORY_SPAN_H

#include "../common/command.h"
#include "osmperfmgr/health/journal.h"

/* False if a request for a span names a manager or a file, whose history this may not be. */
bool span_check_source(const struct request *request, struct pm_error *error);

/*
 * The DB of the request's span (see span_db.h), or with no span the present one. The result keeps
 * it.
 */
const struct pm_db *span_load(const struct request *request, struct result *result);

/*
 * Visits the recorded events of the request's span, until "visit" returns false. That must not wait
 * for anything: the -wal file grows for as long as a reader has the history open. Says on "notes"
 * what was not recorded; with NULL, it does not check.
 */
bool span_events(const struct request *request, FILE *notes, pm_entry_fn *visit, void *context,
		 struct pm_error *error);

/* The fabric at the last sample up to the span's end, with no notes. NULL if there is none. */
struct pm_db *span_last_fabric(const struct request *request);

#endif
