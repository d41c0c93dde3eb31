/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks a manager for the switches' forwarding tables. */
#ifndef CLI_COMMON_ROUTE_SOURCE_H
#define CLI_COMMON_ROUTE_SOURCE_H

#include "source.h"

/* Encoded: see ib/route_tables.h. All zeros is none. */
struct route_tables {
	uint8_t *bytes; /* to be freed */
	size_t size;
};

/* For a manager whose status has PM_STAT_ROUTES_MS. It waits a little for a rerouting to end. */
bool source_routes(struct route_tables *tables, const struct source *source,
		   struct pm_error *error);

#endif
