/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "routes.h"

#include "store/store.h"

#include <stdlib.h>

/* A client that finds no end asks again. */
bool pm_run_routes(const struct pm_call *call)
{
	struct pm_manager *manager = call->manager;
	const struct pm_host *host = manager->host;
	struct pm_host_state before = host->state(host->context);
	uint64_t hold_us = 0;
	bool copied;

	if (!before.routes_ms)
		return pm_fail(call->error, "only the plugin in the master SM knows the routes");

	struct pm_route_slice *slice = calloc(1, sizeof(*slice));

	if (!slice)
		return pm_fail(call->error, "out of memory");
	pm_route_tables_begin(call->out);
	do {
		slice->size = 0;
		copied = !before.rerouting && host->copy_routes(host->context, slice, &hold_us) &&
			 fwrite(slice->bytes, 1, slice->size, call->out) == slice->size;
	} while (copied && slice->more);
	free(slice);

	struct pm_host_state after = host->state(host->context);

	if (copied && !after.rerouting && after.routes_ms == before.routes_ms)
		pm_route_tables_end(call->out);
	pm_lock(manager);
	if (manager->db)
		manager->db->stat[PM_STAT_LOCK_HOLD_US] =
			PM_MAX(manager->db->stat[PM_STAT_LOCK_HOLD_US], hold_us);
	pm_unlock(manager);
	return true;
}
