/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "discovery.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../store/store.h"
#include "child.h"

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

static const char *name_of(const struct pm_topology *topology, uint64_t guid)
{
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (topology->nodes[i].guid == guid)
			return topology->names + topology->nodes[i].name;
	return PM_NAME_UNKNOWN;
}

static bool all_answered(const struct pm_topology *topology, struct pm_error *error)
{
	static const char *const names[PM_QUESTIONS] = {
		[PM_ASK_NODE_INFO] = "NodeInfo",
		[PM_ASK_PORT_INFO] = "PortInfo",
		[PM_ASK_DESCRIPTION] = "NodeDescription",
		[PM_ASK_SWITCH_INFO] = "SwitchInfo",
		[PM_ASK_EXTENDED_PORT_INFO] = "ExtendedPortInfo",
	};
	const struct pm_losses *losses = &topology->losses;
	char counts[PM_QUESTIONS * 32] = "";

	if (!losses->guid)
		return true;
	for (enum pm_question question = 0; question < PM_QUESTIONS; question++) {
		size_t used = strlen(counts);

		if (losses->counts[question])
			snprintf(counts + used, sizeof(counts) - used, "%s%" PRIu32 " %s",
				 used ? ", " : "", losses->counts[question], names[question]);
	}
	return pm_fail(error,
		       "no usable answer to %s, such as %s %s port %u of \"%s\" (0x%016" PRIx64
		       "); what was not seen keeps its last state",
		       counts, names[losses->question],
		       losses->question == PM_ASK_NODE_INFO ? "beyond" : "at", losses->number,
		       name_of(topology, losses->guid), losses->guid);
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
	bool whole = done && all_answered(topology, &error);
	/* The host may have become the master meanwhile, and has its own tables then. */
	bool needed = manager->host->state(manager->host->context).source != PM_TOPOLOGY_HOST;

	pm_lock(manager);

	bool wanted = manager->enabled && needed;

	/* One that is whole is counted when it is applied. */
	manager->db->stat[PM_STAT_DISCOVERY_FAILURES] += wanted && !whole;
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
		pm_problem(manager, PM_PROBLEM_DISCOVERY, whole ? NULL : error.text);
}
