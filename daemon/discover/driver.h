/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Carries a window's SMPs over libibumad. */
#ifndef DAEMON_DISCOVER_DRIVER_H
#define DAEMON_DISCOVER_DRIVER_H

#include "window.h"

struct driver {
	uint64_t port_guid;
	uint8_t smp_class;
	void *context;
	/* Called some tens of times a second, if requests have finished. False ends the run. */
	bool (*progress)(void *context);
};

/* Runs the job to its end. False if the port cannot be opened or goes away. Once per process. */
bool driver_run(const struct driver *driver, struct window *window);

#endif
