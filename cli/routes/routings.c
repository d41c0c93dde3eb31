/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "routings.h"

#include "../history/store/samples.h"

#include <stdlib.h>
#include <string.h>

/* A link's event comes up to this long after the routes have been led around it. */
#define EVENT_LAG_MS 10000

static void keep_copy(void *context, const struct routing *routing)
{
	struct route_tables *copy = context;

	free(copy->bytes);
	*copy = (struct route_tables){ routing->tables.bytes ? malloc(routing->tables.size + 1) :
							       NULL,
				       0 };
	if (copy->bytes)
		memcpy(copy->bytes, routing->tables.bytes, copy->size = routing->tables.size);
}

struct route_tables routings_latest(struct result *result, const struct pm_db *db)
{
	const struct request *request = result->request;
	struct route_tables tables = { 0 };
	struct pm_error error = { "" };
	struct store store;

	if (request->span.asked) {
		if (store_open(&store, request->history, false))
			past_routes_each(&store, request->span.until_ms, request->span.until_ms,
					 keep_copy, &tables);
		store_close(&store, &error);
	} else if (db->stat[PM_STAT_ROUTES_MS] && !request->source.file) {
		source_routes(&tables, &request->source, &error);
	}
	if (*error.text)
		result_note(result, "%s", error.text);
	result_keep(result, tables.bytes, free);
	return tables;
}

struct tracing {
	struct paths *paths;
	struct store *store;
	const int64_t *down_ms;
	uint8_t *now; /* per port: its use by the routes that are being visited */
	bool *lapsed; /* some routes did without it */
	bool *in_use_when_down;
};

static void trace_routing(void *context, const struct routing *routing)
{
	const struct tracing *tracing = context;
	struct paths *paths = tracing->paths;

	if (!store_has_memory(tracing->store, paths_trace(paths, routing->tables, tracing->now)))
		return;
	for (uint32_t i = 0; i < paths->db->port_count; i++) {
		int64_t down_ms = tracing->down_ms ? tracing->down_ms[i] : 0;

		paths->use[i] = PM_MAX(paths->use[i], tracing->now[i]);
		tracing->lapsed[i] |= tracing->now[i] != USE_CERTAIN;
		tracing->in_use_when_down[i] |= tracing->now[i] == USE_CERTAIN &&
						down_ms >= routing->since_ms &&
						down_ms <= routing->until_ms + EVENT_LAG_MS;
	}
}

void routings_trace(struct paths *paths, struct store *store, struct span span,
		    const int64_t *down_ms)
{
	size_t ports = (size_t)paths->db->port_count + 1;
	struct tracing tracing = { paths,
				   store,
				   down_ms,
				   calloc(ports, 1),
				   calloc(ports, sizeof(bool)),
				   calloc(ports, sizeof(bool)) };

	if (store_has_memory(store, tracing.now && tracing.lapsed && tracing.in_use_when_down)) {
		past_routes_each(store, span.since_ms, span.until_ms, trace_routing, &tracing);
		for (uint32_t i = 0; i < paths->db->port_count; i++)
			if (tracing.lapsed[i] && !tracing.in_use_when_down[i])
				paths->use[i] = PM_MIN(paths->use[i], USE_POSSIBLE);
	}
	free(tracing.now);
	free(tracing.lapsed);
	free(tracing.in_use_when_down);
}

static bool trace_request(struct result *result, struct paths *paths)
{
	const struct request *request = result->request;
	const struct pm_db *db = paths->db;
	struct store store;

	if (!request->span.asked)
		return paths_trace(paths, routings_latest(result, db), paths->use) ||
		       pm_fail(&result->error, "out of memory");

	/* The span, as far as it was recorded. */
	struct span span = { .since_ms = (int64_t)(db->stat[PM_STAT_TAKEN_MS] -
						   db->stat[PM_STAT_ALERT_WINDOW_MS]),
			     .until_ms = request->span.until_ms };

	if (store_open(&store, request->history, false)) {
		span.since_ms = PM_MAX(span.since_ms, sample_after(&store, 0).time_ms);
		routings_trace(paths, &store, span, NULL);
	}
	return store_close(&store, &result->error);
}

bool routings_choose(struct result *result, const struct pm_db *db, bool *chosen)
{
	struct paths paths;
	bool traced = paths_open(&paths, db) || pm_fail(&result->error, "out of memory");

	if (traced) {
		paths_join(&paths, chosen, false);
		traced = trace_request(result, &paths);
	}
	for (uint32_t i = 0; traced && i < db->port_count; i++)
		chosen[i] |= paths.use[i] != USE_NONE;
	if (traced && paths.guessed)
		result_note(result, "the routes are unknown, so these are all the shortest paths");
	paths_free(&paths);
	return traced;
}
