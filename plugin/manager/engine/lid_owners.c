/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lid_owners.h"

#include <stdlib.h>

#include "lid_check.h"

#define RETRY_MS 100

bool pm_lids_in_doubt(const struct pm_engine *engine)
{
	const struct pm_manager *manager = engine->manager;
	struct pm_host_state host = manager->host->state(manager->host->context);

	return host.source != PM_TOPOLOGY_HOST || host.assigning_lids || !engine->from_host ||
	       manager->topology_changed;
}

/* With the lock held. It frees the claims. */
static void deliver(struct pm_engine *engine, struct pm_lid_claim *claims, uint32_t count)
{
	if (pm_sweep_checked(engine->sweep, pm_now(), claims, count))
		engine->manager->topology_changed = true;
	free(claims);
	pm_engine_wake_by(engine, 0);
}

/*
 * Routing can hold the host's lock for minutes, just after LIDs have moved. The readings wait for
 * as long, since to book them unchecked would be wrong exactly then.
 */
static void check_in_tables(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	struct pm_topology topology = { 0 };
	uint64_t hold_us = 0;
	uint32_t count;

	/* No reply is handed over meanwhile, so the copy is newer than every reading. */
	bool copied = manager->host->copy_topology(manager->host->context, &topology, &hold_us);

	pm_lock(manager);

	struct pm_lid_claim *claims = copied ? pm_sweep_claims(engine->sweep, &count) : NULL;

	if (claims) {
		pm_lid_claims_judge(claims, count, &topology);
		deliver(engine, claims, count);
	}
	pm_unlock(manager);
	pm_topology_free(&topology);
	pm_engine_wake_by(engine, pm_in_ms(RETRY_MS));
}

/* With the lock held, and the job at rest. */
static void check_in_fabric(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	struct pm_lid_claim *answered = manager->claims;

	manager->claims = NULL;
	if (engine->check_is_ours) {
		engine->check_is_ours = false;
		deliver(engine, answered, manager->claim_count);
		return;
	}
	free(answered);
	manager->claims = pm_sweep_claims(engine->sweep, &manager->claim_count);
	engine->check_is_ours = manager->claims;
	/* With no thread the verdicts stay unknown, and go back at the next turn. */
	if (!manager->claims || !pm_job_ask(manager, PM_JOB_CHECK_LIDS))
		pm_engine_wake_by(engine, pm_in_ms(RETRY_MS));
}

void pm_lid_owners_check(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (engine->host.source == PM_TOPOLOGY_HOST && !engine->check_is_ours) {
		check_in_tables(engine);
		return;
	}
	pm_lock(manager);
	if (!pm_job_busy(manager, PM_JOB_CHECK_LIDS))
		check_in_fabric(engine);
	pm_unlock(manager);
}

void pm_lid_owners_run(struct pm_manager *manager)
{
	struct pm_error why, error;
	bool done = pm_check_lids(manager, manager->claims, manager->claim_count, &why) ||
		    pm_fail(&error, "failed: %s; readings that could be another port's are dropped",
			    why.text);

	if (manager->enabled)
		pm_problem(manager, PM_PROBLEM_LID_CHECK, done ? NULL : error.text);
}
