/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * When state files are read and written, and whether the hardware may be cleared. It does no I/O:
 * it asks its driver to run a task, and the task reports back. It outlives a disable.
 */
#ifndef OSMPERFMGR_SWEEP_SAVING_H
#define OSMPERFMGR_SWEEP_SAVING_H

#include "osmperfmgr/sweep/sweep.h"

enum pm_task {
	PM_TASK_STATE,	 /* reads our file if it is not the one that we last wrote, then saves */
	PM_TASK_INHERIT, /* reads inherit_state_file: all of it, or on a standby its silences */
	PM_TASK_DUMP,
	PM_TASKS
};

struct pm_task_state {
	int64_t began_us; /* of the run that is under way or about to be */
	bool asked;	  /* for a run that has yet to begin */
	bool running;
};

/* Fill in the first four, and leave the rest zero. */
struct pm_saving {
	const struct pm_config *config;
	bool has_file;
	bool (*start)(void *context, enum pm_task task); /* for one more run; false if it cannot */
	void *context;

	struct pm_task_state tasks[PM_TASKS];
	bool enabled;
	bool unsaved;		/* the DB has changed since the last save began */
	bool writing;		/* this run of PM_TASK_STATE is to save */
	bool clears_may_follow; /* its copy of the DB says that we are enabled */
	bool restored;		/* this process has read a file of ours */
	bool file_read;		/* the last run found it, or found that there is none */
	bool merging;	   /* totals from our file await a reading, so it must not be replaced */
	bool file_current; /* it was written since we were enabled, so a restart expects clears */
	uint64_t saves_begun, last_good_save;
	int64_t asked_us, took_us; /* of the last save */

	bool may_clear;	      /* whether the host allowed clears when we last looked */
	bool inherit_pending; /* we have yet to read inherit_state_file */
	bool inherit_tried;
	bool silences_only;	     /* this run of PM_TASK_INHERIT takes no totals */
	uint64_t clears_at_takeover; /* PM_STAT_CLEARS */
};

/* Either way it saves, which first reads the file. */
void pm_saving_set_enabled(struct pm_saving *saving, bool enabled, int64_t mono_us);

/* Does nothing if one is already waiting to begin. */
void pm_saving_ask(struct pm_saving *saving, enum pm_task task, int64_t mono_us);

static inline bool pm_saving_busy(const struct pm_saving *saving, enum pm_task task)
{
	return saving->tasks[task].asked || saving->tasks[task].running;
}

/* False while our file may hold totals and alerts that the DB lacks. */
static inline bool pm_saving_caught_up(const struct pm_saving *saving)
{
	return !saving->has_file || saving->file_read;
}

/* True if the master's silences are to be read before an alert is raised. */
static inline bool pm_saving_heeds_master(const struct pm_saving *saving)
{
	return !saving->may_clear && pm_path_given(saving->config->inherit_file);
}

/* The DB has changed in a way that must outlive us. */
void pm_saving_save_soon(struct pm_saving *saving, int64_t mono_us);

/* Between sweeps. Gaining the right to clear makes inherit_state_file due, and losing it saves. */
void pm_saving_follow_right(struct pm_saving *saving, const struct pm_db *db, bool may_clear,
			    int64_t mono_us);

/* "may_clear" is whether the host allows clears now. */
enum pm_clear_policy pm_saving_clear_policy(const struct pm_saving *saving, bool may_clear);

/* The rest are for the tasks. Each run lies between these two. False if it has nothing to do. */
bool pm_saving_task_begins(struct pm_saving *saving, enum pm_task task, int64_t mono_us);

enum pm_task_outcome {
	PM_TASK_DONE,
	PM_TASK_FAILED, /* to write our file, or for good to read the other */
	PM_TASK_UNREAD, /* the file is not there, or out of reach for now */
};

void pm_saving_task_ends(struct pm_saving *saving, struct pm_db *db, enum pm_task task,
			 enum pm_task_outcome outcome, int64_t mono_us);

/* Takes over what the task has read, and consumes it. False if memory is short. */
bool pm_saving_merge(struct pm_saving *saving, struct pm_db *db, enum pm_task task,
		     struct pm_db *saved, struct pm_time now);

/* Once PM_TASK_STATE has read all that there is: whether it is to copy the DB and write that. */
bool pm_saving_should_write(struct pm_saving *saving, struct pm_db *db);

#endif
