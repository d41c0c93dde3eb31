/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lid_check.h"

#include <stdlib.h>

#include "child.h"
#include "osmperfmgr/manager/discovery.h"

/* Well above the time in which the program gives up on a LID. */
#define STALL_MS 3000

#define RETRY_MS 100

struct input {
	uint32_t magic, count;
	struct pm_lid_claim claims[];
};

struct check {
	struct pm_lid_claim *claims;
	uint32_t count;
	int64_t deadline_us; /* for the whole check, since a sweep is waiting */
	bool overdue;
};

static bool read_verdicts(void *context, FILE *in)
{
	struct check *check = context;
	uint32_t magic;

	if (fread(&magic, sizeof(magic), 1, in) != 1 || magic != PM_LID_CHECK_MAGIC)
		return false;
	for (uint32_t i = 0; i < check->count; i++) {
		struct pm_piped_verdict piped;

		if (fread(&piped, sizeof(piped), 1, in) != 1 || piped.claim >= check->count ||
		    piped.verdict > PM_LID_MOVED)
			return false;
		check->claims[piped.claim].verdict = (uint8_t)piped.verdict;
		check->overdue = pm_mono_us() > check->deadline_us;
		if (check->overdue)
			return false;
	}
	return true;
}

bool pm_check_lids(struct pm_manager *manager, struct pm_lid_claim *claims, uint32_t count,
		   struct pm_error *error)
{
	for (uint32_t i = 0; i < count; i++)
		claims[i].verdict = PM_LID_UNKNOWN;
	if (!count)
		return true;

	size_t size = sizeof(struct input) + count * sizeof(*claims);
	struct input *input = calloc(1, size);
	uint64_t limit_ms = pm_current_config(manager).discovery_timeout_ms;
	struct check check = { claims, count, pm_in_ms((int64_t)limit_ms), false };
	struct pm_child_task task = { .option = PM_LID_CHECK_OPTION,
				      .input = input,
				      .input_size = size,
				      .timeout_ms = PM_MIN(limit_ms, STALL_MS),
				      .read = read_verdicts,
				      .context = &check };

	if (!input)
		return pm_fail(error, "out of memory");
	input->magic = PM_LID_CHECK_MAGIC;
	input->count = count;
	for (uint32_t i = 0; i < count; i++) {
		input->claims[i].port_guid = claims[i].port_guid;
		input->claims[i].lid = claims[i].lid;
	}

	bool done = pm_child_run(manager, &task, error);

	free(input);
	return check.overdue ? pm_fail(error, "it took longer than discovery_timeout") : done;
}

bool pm_lids_in_doubt(const struct pm_engine *engine)
{
	const struct pm_manager *manager = engine->manager;
	struct pm_host_state host = manager->host->state(manager->host->context);

	return host.source != PM_TOPOLOGY_HOST || host.assigning_lids || !engine->from_host ||
	       manager->topology_changed;
}

/* With the lock held. Gives the verdicts to the sweep, and frees the claims. */
static void deliver(struct pm_engine *engine, struct pm_lid_claim *claims, uint32_t count)
{
	if (pm_sweep_checked(engine->sweep, pm_now(), claims, count))
		engine->manager->topology_changed = true;
	free(claims);
	pm_engine_wake_by(engine, 0);
}

/*
 * Routing can hold the host's lock for minutes, just after LIDs have moved. The readings wait all
 * that time, because that is exactly when an unchecked one could be another port's.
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

/* With the lock held, and the job not running: delivers its result, or starts it. */
static void check_in_fabric(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;
	struct pm_lid_claim *answered = manager->claims;

	manager->claims = NULL;
	if (engine->lid_check_begun) {
		engine->lid_check_begun = false;
		deliver(engine, answered, manager->claim_count);
		return;
	}
	free(answered);
	manager->claims = pm_sweep_claims(engine->sweep, &manager->claim_count);
	engine->lid_check_begun = manager->claims;
	/* With no thread the verdicts stay unknown, and go back at the next turn. */
	if (!manager->claims || !pm_job_ask(manager, PM_JOB_CHECK_LIDS))
		pm_engine_wake_by(engine, pm_in_ms(RETRY_MS));
}

void pm_lid_check_advance(struct pm_engine *engine)
{
	struct pm_manager *manager = engine->manager;

	if (engine->host.source == PM_TOPOLOGY_HOST && !engine->lid_check_begun) {
		check_in_tables(engine);
		return;
	}
	pm_lock(manager);
	if (!pm_job_busy(manager, PM_JOB_CHECK_LIDS))
		check_in_fabric(engine);
	pm_unlock(manager);
}

void pm_lid_check_run(struct pm_manager *manager)
{
	struct pm_error why, error;
	bool done = pm_check_lids(manager, manager->claims, manager->claim_count, &why) ||
		    pm_fail(&error, "failed: %s; readings that could be another port's are dropped",
			    why.text);

	if (manager->enabled)
		pm_problem(manager, PM_PROBLEM_LID_CHECK, done ? NULL : error.text);
}
