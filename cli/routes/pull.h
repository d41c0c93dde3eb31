/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What would follow if some cables or switches were gone. */
#ifndef CLI_ROUTES_PULL_H
#define CLI_ROUTES_PULL_H

#include "forwarding.h"

/* Each array is to be freed by pull_free(). */
struct pull {
	const struct pm_db *db;
	const uint8_t *chosen; /* from pm_choose() */
	bool *kept;	       /* per port: its cable is up, and would stay */
	uint32_t *part;	       /* see reach.h */
	uint32_t main_part;    /* the one with the most adapters, or of those the SM's */
	uint32_t *tree;	       /* the parts, as cabled, without the cables within a tier */
};

/* False if memory is short. pull_free() follows in either case. */
bool pull_open(struct pull *pull, const struct pm_db *db, const uint8_t *chosen);
void pull_free(struct pull *pull);

/* The whole node is named, and not only some of its ports. */
bool pull_takes_node(const struct pull *pull, const struct pm_node *node);

/* Whether a switch would still be in the main part, and whether a cable would still lead there. */
bool pull_keeps_switch(const struct pull *pull, uint32_t node);
bool pull_keeps_cable(const struct pull *pull, const struct pm_port *port);

/* Of a switch. One with nothing above it, as in a ring, has its cables to other trees for them. */
struct pull_uplinks {
	struct pm_cable_count now;
	uint32_t left;
};

struct pull_uplinks pull_uplinks(const struct pull *pull, const struct pm_node *node);

/* The routes between adapters that stay, which cross a cable that goes. UINT64_MAX if unknown. */
uint64_t pull_moved_routes(const struct pull *pull, struct route_tables tables);

#endif
