/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "route_source.h"

#include "osmperfmgr/ib/route_tables.h"

#include <poll.h>
#include <stdlib.h>

#define TRIES 5
#define PAUSE_MS 200

bool source_routes(struct route_tables *tables, const struct source *source, struct pm_error *error)
{
	*tables = (struct route_tables){ 0 };
	for (uint32_t tries = 0; tries < TRIES; tries++) {
		char *bytes = NULL;
		size_t size = 0;

		poll(NULL, 0, tries ? PAUSE_MS : 0);

		FILE *out = open_memstream(&bytes, &size);
		bool answered = out && source_run(source, "routes", out, error);

		if (!out || fclose(out))
			answered = pm_fail(error, "out of memory");
		if (answered && pm_route_tables_are_whole((uint8_t *)bytes, size)) {
			*tables = (struct route_tables){ (uint8_t *)bytes, size };
			return true;
		}
		free(bytes);
		if (!answered)
			return false;
	}
	return pm_fail(error, "opensm is changing the routes");
}
