/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each version of the forwarding tables, whole or as its difference from an earlier whole one. */
#ifndef CLI_HISTORY_STORE_PAST_ROUTES_H
#define CLI_HISTORY_STORE_PAST_ROUTES_H

#include "../../common/route_source.h"
#include "store.h"

/* The manager's number for the last one; 0 if the routes were unknown then. */
uint64_t past_routes_version(struct store *store);

/* With no bytes, the routes are unknown from that time on. */
void past_routes_insert(struct store *store, int64_t time_ms, uint64_t version,
			struct route_tables tables);

/* Drops the versions that had been replaced by this time. */
void past_routes_drop(struct store *store, int64_t time_ms);

/* A time in which the routes did not change. */
struct routing {
	int64_t since_ms, until_ms;
	struct route_tables tables; /* with no bytes if unknown; valid only during the visit */
};

typedef void routing_fn(void *context, const struct routing *routing);

/* Covers the span with no gap, oldest first. */
void past_routes_each(struct store *store, int64_t since_ms, int64_t until_ms, routing_fn *visit,
		      void *context);

#endif
