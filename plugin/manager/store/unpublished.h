/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Other plugins get their events at sweeps, so what the watch reads waits here for the next one. */
#ifndef PLUGIN_MANAGER_UNPUBLISHED_H
#define PLUGIN_MANAGER_UNPUBLISHED_H

#include "osmperfmgr/manager/host.h"

/* Start with zeros. */
struct pm_unpublished {
	void *tree; /* of tsearch(), by port */
	struct pm_kept_growth *list;
};

/* The times are those of the readings. False if memory is short. */
bool pm_unpublished_keep(struct pm_unpublished *kept, const struct pm_port_growth *growth,
			 int64_t mono_us);

/* Adds what was kept of the same port and counters. */
void pm_unpublished_take(struct pm_unpublished *kept, struct pm_port_growth *growth,
			 int64_t mono_us);

/* Hands over whatever nobody has taken, and frees it all. */
void pm_unpublished_drain(struct pm_unpublished *kept,
			  void (*publish)(void *context, const struct pm_port_growth *growth),
			  void *context);

#endif
