/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a command needs in order to answer for --since and --until. */
#ifndef CLI_HISTORY_SPAN_H
#define CLI_HISTORY_SPAN_H

#include "../common/command.h"
#include "osmperfmgr/health/journal.h"

/* result_load(), or for a request with a span its DB: see span_db.h. The result keeps either. */
const struct pm_db *span_load(const struct request *request, struct result *result);

/* The recorded events of the request's span, until "visit" returns false. */
bool span_events(const struct request *request, pm_entry_fn *visit, void *context,
		 struct pm_error *error);

/* The same with no notes, and nothing if the history cannot be read. */
void span_search_events(const struct request *request, pm_entry_fn *visit, void *context);

/* The fabric at the last sample up to the span's end, with no notes. NULL if there is none. */
struct pm_db *span_last_fabric(const struct request *request);

#endif
