/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who talks to whom, and how sure it is that they use a cable. */
#ifndef CLI_ROUTES_USE_H
#define CLI_ROUTES_USE_H

#include "osmperfmgr/db/db.h"

/* Traffic passes between different parties. Each host is one, and all the bystanders are one. */
#define NO_PARTY 0
#define BYSTANDERS (UINT32_MAX - 1)
#define MANY_PARTIES UINT32_MAX

enum use {
	USE_NONE,
	USE_POSSIBLE, /* on a shortest path, or on the route to a further LID, or for part of the
			 time */
	USE_CERTAIN,
};

static inline bool parties_talk(uint32_t a, uint32_t b)
{
	return a != NO_PARTY && b != NO_PARTY && (a != b || a == MANY_PARTIES);
}

static inline uint32_t parties_together(uint32_t a, uint32_t b)
{
	return parties_talk(a, b) ? MANY_PARTIES : PM_MAX(a, b);
}

static inline void use_cable(uint8_t *use, const struct pm_db *db, const struct pm_port *port,
			     enum use how)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	if (how <= use[port - db->ports])
		return;
	use[port - db->ports] = (uint8_t)how;
	if (far)
		use[far - db->ports] = (uint8_t)how;
}

#endif
