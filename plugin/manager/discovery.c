/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The job that discovers the fabric off the master. */
#include <inttypes.h>
#include <stdlib.h>

#include "child.h"
#include "store.h"

struct reading {
	const struct pm_host *host;
	struct pm_topology *topology;
};

static bool read_topology(void *context, FILE *in)
{
	const struct reading *reading = context;

	return pm_topology_read(reading->topology, in, reading->host->rename_node,
				reading->host->context);
}

static bool discover(struct pm_manager *manager, struct pm_topology *topology, uint64_t timeout_ms,
		     struct pm_error *error)
{
	struct reading reading = { manager->host, topology };
	struct pm_child_task task = { .timeout_ms = timeout_ms,
				      .read = read_topology,
				      .context = &reading };

	return topology ? pm_child_run(manager, &task, error) : pm_fail(error, "out of memory");
}

void pm_discover_run(struct pm_manager *manager)
{
	struct pm_topology *topology = calloc(1, sizeof(*topology));
	struct pm_error why, error;

	pm_lock(manager);

	uint64_t timeout_ms = manager->config.discovery_timeout_ms;

	pm_unlock(manager);

	bool done = discover(manager, topology, timeout_ms, &why) ||
		    pm_fail(&error, "failed: %s; keeping the last topology", why.text);

	pm_lock(manager);

	bool wanted = manager->enabled;

	manager->db->stat[done ? PM_STAT_DISCOVERIES : PM_STAT_DISCOVERY_FAILURES] += wanted;
	if (done && wanted) {
		struct pm_topology *older = manager->discovered;

		manager->discovered = topology;
		topology = older;
	}
	pm_unlock(manager);
	if (topology)
		pm_topology_free(topology);
	free(topology);
	if (wanted)
		pm_problem(manager, PM_PROBLEM_DISCOVERY, done ? NULL : error.text);
}
