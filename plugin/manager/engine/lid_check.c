/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "lid_check.h"

#include <stdlib.h>

#include "../store/store.h"
#include "child.h"
#include "osmperfmgr/manager/discovery.h"

/* Well above the time in which the program gives up on a LID. */
#define STALL_MS 3000

struct input {
	uint32_t magic, count;
	struct pm_lid_claim claims[];
};

struct check {
	struct pm_lid_claim *claims;
	uint32_t count;
	int64_t deadline_us; /* a sweep waits for this */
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
	struct check check = { claims, count, PM_NEVER, false };
	struct pm_child_task task = { .option = PM_LID_CHECK_OPTION,
				      .input = input,
				      .input_size = size,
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
	pm_lock(manager);
	task.timeout_ms = PM_MIN(manager->config.discovery_timeout_ms, STALL_MS);
	check.deadline_us = pm_in_ms((int64_t)manager->config.discovery_timeout_ms);
	pm_unlock(manager);

	bool done = pm_child_run(manager, &task, error);

	free(input);
	return check.overdue ? pm_fail(error, "it took longer than discovery_timeout") : done;
}
