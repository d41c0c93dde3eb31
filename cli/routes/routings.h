/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The routes that a request is about: the master's present ones, or those of a span. */
#ifndef CLI_ROUTES_ROUTINGS_H
#define CLI_ROUTES_ROUTINGS_H

#include "../common/result.h"
#include "../history/store/past_routes.h"
#include "paths.h"

/* The present tables, or those at the end of the span. None if they are unknown. The result keeps
 * them. */
struct route_tables routings_latest(struct result *result, const struct pm_db *db);

/*
 * Fills paths->use. A cable is certain if it was on the routes all the time, or just before its
 * "down_ms", which is NULL or has one per port.
 */
void routings_trace(struct paths *paths, struct store *store, struct span span,
		    const int64_t *down_ms);

/* Adds to "chosen" the cables between its hosts, for the request's span or the present. */
bool routings_choose(struct result *result, const struct pm_db *db, bool *chosen);

#endif
