/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches' forwarding tables, as the socket and the history have them: see docs/formats.md. */
#ifndef OSMPERFMGR_IB_ROUTE_TABLES_H
#define OSMPERFMGR_IB_ROUTE_TABLES_H

#include "osmperfmgr/util/base.h"

#include <stdio.h>

/* The port that a switch sends each LID to. */
struct pm_route_table {
	uint64_t guid;
	const uint8_t *port_of_lid;
	uint32_t size;
};

#define PM_MOST_LIDS 0xc000

/* Some whole tables, encoded. It is small enough to fill in one short hold of opensm's lock. */
struct pm_route_slice {
	uint64_t last_key; /* the host's own: where it goes on. 0 at first. */
	bool more;
	size_t size;
	uint8_t bytes[256 << 10];
};

/* False if there is no room. */
bool pm_route_slice_add(struct pm_route_slice *slice, struct pm_route_table table);

/* An encoding is its beginning, slices, and an end that only one with no change meanwhile has. */
void pm_route_tables_begin(FILE *out);
void pm_route_tables_end(FILE *out);

/* Takes any bytes. *at starts as 0. False at the end, or at what is no table. */
bool pm_route_tables_next(const uint8_t *bytes, size_t size, size_t *at,
			  struct pm_route_table *table);

bool pm_route_tables_are_whole(const uint8_t *bytes, size_t size);

#endif
