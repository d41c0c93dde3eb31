/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "span.h"

#include "span_db.h"
#include "store/past_events.h"

bool span_check_source(const struct request *request, struct pm_error *error)
{
	if (!request->source.file &&
	    (!request->source.socket || request_option(request, &span_options[SPAN_HISTORY])))
		return true;
	return pm_fail(error, "a span is answered from the history: give --history FILE, not --%s",
		       request->source.file ? "file" : "socket");
}

const struct pm_db *span_load(const struct request *request, struct result *result)
{
	struct pm_error *error = &result->error;
	struct coverage coverage;
	struct pm_db *db = NULL;
	struct store store;

	if (!request->span.asked) {
		const struct pm_db *present = result_load(result);

		if (present && source_warning(&request->source, present))
			result_note(result, "%s", source_warning(&request->source, present));
		return present;
	}
	if (!span_check_source(request, error))
		return NULL;
	if (store_open(&store, request->history, false) &&
	    coverage_find(&coverage, &store, request->span.since_ms, request->span.until_ms,
			  result->notes.stream))
		db = span_db(&store, &coverage, result->notes.stream);
	store_close(&store, error);
	return result_keep_db(result, db);
}

bool span_events(const struct request *request, FILE *notes, pm_entry_fn *visit, void *context,
		 struct pm_error *error)
{
	const struct span *span = &request->span;
	struct store store;

	if (store_open(&store, request->history, false)) {
		if (notes)
			coverage_of_events(&store, span->since_ms, span->until_ms, notes);
		past_events_each(&store, span->since_ms - 1, span->until_ms, visit, context);
	}
	return store_close(&store, error);
}

struct pm_db *span_last_fabric(const struct request *request)
{
	struct pm_db *db = NULL;
	struct pm_error ignored;
	struct store store;

	if (store_open(&store, request->history, false))
		db = span_db_of_sample(&store, sample_until(&store, request->span.until_ms));
	store_close(&store, &ignored);
	return db;
}
