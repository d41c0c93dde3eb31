/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "disk.h"

#include <stdlib.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/state/inherit.h"
#include "osmperfmgr/state/snapshot.h"
#include "witness.h"

void state_copy_free(struct state_copy *copy)
{
	free(copy->bytes);
	oracle_destroy(copy->oracle);
	*copy = (struct state_copy){ 0 };
}

bool disk_start(void *context, enum pm_task task)
{
	struct manager *manager = context;

	if (!manager->task_due_us[task])
		manager->task_due_us[task] = manager->world->now.mono_us;
	return true;
}

int64_t disk_due(const struct manager *manager)
{
	int64_t due_us = INT64_MAX;

	for (enum pm_task task = 0; task < PM_TASKS; task++)
		if (manager->task_due_us[task])
			due_us = PM_MIN(due_us, manager->task_due_us[task]);
	return due_us;
}

static void end_task(struct manager *manager, enum pm_task task, enum pm_task_outcome outcome)
{
	int64_t now_us = manager->world->now.mono_us;

	pm_saving_task_ends(&manager->saving, manager->db, task, outcome, now_us);
	manager->task_due_us[task] = manager->saving.tasks[task].asked ? now_us : 0;
}

static struct oracle_merge describe_merge(const struct world *world, const struct pm_db *ours,
					  const struct pm_db *theirs)
{
	uint64_t our_id = ours->stat[PM_STAT_CLEAR_ID], their_id = theirs->stat[PM_STAT_CLEAR_ID];
	const struct pm_db *winner = their_id > our_id ? theirs : ours;
	const struct pm_db *loser = winner == ours ? theirs : ours;

	return (struct oracle_merge){
		.order = (enum oracle_order)((their_id > our_id) - (their_id < our_id)),
		.by_last_clear =
			PM_MAX(our_id, their_id) == world->last_clear_id && !world->clock_stepped,
		.loser_cleared = world->clock_stepped || loser->stat[PM_STAT_HARDWARE_CLEAR_MS] >=
								 winner->stat[PM_STAT_CLEARED_MS],
	};
}

static void merge(struct manager *manager, enum pm_task task, const struct state_copy *content)
{
	FILE *in = fmemopen(content->bytes, content->size, "r");
	struct pm_error error;
	struct pm_db *saved = pm_snapshot_read(in, &error);

	fclose(in);
	if (!saved)
		world_fail(manager->world, "a snapshot does not open: %s", error.text);
	trace(manager, "reads %s", task == PM_TASK_STATE ? "its state file" : "the other's state");
	if (task == PM_TASK_INHERIT && manager->saving.silences_only) {
		pm_saving_merge(&manager->saving, manager->db, task, saved, manager->world->now);
		return;
	}
	/* As the merge will, but the oracle has to see which totals that leaves. */
	pm_inherit_settle(manager->db);
	witness_totals(manager);
	oracle_inherit(manager->oracle, content->oracle,
		       describe_merge(manager->world, manager->db, saved));
	require(manager,
		pm_saving_merge(&manager->saving, manager->db, task, saved, manager->world->now),
		"a merge was refused");
	manager->file_unmerged = task == PM_TASK_STATE;
	witness_totals(manager);
}

static bool catch_up(struct manager *manager)
{
	struct state_file *file = manager->file;

	if (file->out_of_reach || (file->holder && file->holder != manager))
		return false;
	file->holder = manager;
	if (file->content.bytes && file->version != manager->known_version)
		merge(manager, PM_TASK_STATE, &file->content);
	manager->known_version = file->version;
	return true;
}

static void copy_db(struct manager *manager)
{
	struct state_copy *copy = &manager->being_written;
	FILE *out = open_memstream(&copy->bytes, &copy->size);

	require(manager, !manager->file_unmerged || !manager->db->inherited,
		"a save that leaves out totals which the file holds");
	witness_totals(manager);
	manager->db->stat[PM_STAT_TAKEN_MS] = (uint64_t)pm_db_now(manager->db, manager->world->now);
	manager->db->stat[PM_STAT_ENABLED] = manager->saving.clears_may_follow;
	require(manager, out && pm_snapshot_write(out, manager->db) && !fclose(out),
		"a save failed");
	copy->oracle = oracle_save(manager->oracle);
}

static void begin_state_task(struct manager *manager)
{
	pm_saving_task_begins(&manager->saving, PM_TASK_STATE, manager->world->now.mono_us);
	if (!catch_up(manager)) {
		end_task(manager, PM_TASK_STATE, PM_TASK_UNREAD);
	} else if (pm_saving_should_write(&manager->saving, manager->db)) {
		copy_db(manager);
		manager->task_due_us[PM_TASK_STATE] =
			manager->world->now.mono_us + manager->disk_us;
	} else {
		end_task(manager, PM_TASK_STATE, PM_TASK_DONE);
	}
}

static void end_writing(struct manager *manager)
{
	struct state_file *file = manager->file;
	bool lost = file->out_of_reach || file->version != manager->known_version;
	bool done = !manager->disk_full && !lost;

	trace(manager, done ? "saves" : "fails to save");
	if (done) {
		state_copy_free(&file->content);
		file->content = manager->being_written;
		manager->being_written = (struct state_copy){ 0 };
		manager->known_version = ++file->version;
	}
	state_copy_free(&manager->being_written);
	end_task(manager, PM_TASK_STATE,
		 done ? PM_TASK_DONE :
		 lost ? PM_TASK_UNREAD :
			PM_TASK_FAILED);
}

static void inherit(struct manager *manager)
{
	const struct state_file *file = manager->inherits;
	bool readable = pm_saving_task_begins(&manager->saving, PM_TASK_INHERIT,
					      manager->world->now.mono_us) &&
			file->content.bytes && !file->out_of_reach;

	if (readable)
		merge(manager, PM_TASK_INHERIT, &file->content);
	end_task(manager, PM_TASK_INHERIT, readable ? PM_TASK_DONE : PM_TASK_UNREAD);
}

static bool is_due(const struct manager *manager, enum pm_task task)
{
	return manager->task_due_us[task] &&
	       manager->task_due_us[task] <= manager->world->now.mono_us;
}

void disk_work(struct manager *manager)
{
	while (is_due(manager, PM_TASK_STATE)) {
		if (manager->saving.tasks[PM_TASK_STATE].running)
			end_writing(manager);
		else
			begin_state_task(manager);
	}
	while (is_due(manager, PM_TASK_INHERIT))
		inherit(manager);
}

void disk_release(struct manager *manager)
{
	if (manager->file && manager->file->holder == manager)
		manager->file->holder = NULL;
	state_copy_free(&manager->being_written);
	manager->known_version = 0;
	for (enum pm_task task = 0; task < PM_TASKS; task++)
		manager->task_due_us[task] = 0;
}
