/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How the core tells of what it sees. It calls these with the DB in use: they must not block. */
#ifndef OSMPERFMGR_HEALTH_EVENTS_H
#define OSMPERFMGR_HEALTH_EVENTS_H

#include "osmperfmgr/ib/counters.h"

#define PM_LOG_LINE_SIZE 1024

/* One poll to a port. A port's first reading carries the hardware's whole value. */
struct pm_reading {
	uint64_t guid;
	const char *name;	/* valid during the call */
	const uint64_t *growth; /* per counter; valid during the call */
	uint32_t mask;		/* the counters that were read */
	uint32_t interval_s;
	uint8_t number;
};

struct pm_observer {
	void (*log)(void *context, const char *line);
	void (*reading)(void *context, const struct pm_reading *reading); /* may be NULL */
	void *context;
};

#endif
