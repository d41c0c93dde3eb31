/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sends a window's SMPs from the local port, and feeds the replies back. */
#ifndef DAEMON_DISCOVER_DRIVER_H
#define DAEMON_DISCOVER_DRIVER_H

#include <stdio.h>

#include "window.h"

struct driver {
	uint64_t port_guid;
	uint8_t smp_class;
	FILE *out;
	/* Called up to 50 times a second while requests finish. False ends the run. */
	bool (*progress)(FILE *out);
};

/* Runs the job to its end. False if the port cannot be opened or goes away. Once per process. */
bool driver_run(const struct driver *driver, struct window *window);

#endif
