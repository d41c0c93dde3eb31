/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "osmperfmgr/state/snapshot.h"
#include "readers.h"

/* How often to try a save while another process keeps changing the file. */
#define TRIES 3

/* Closes "in". On failure errno is EBADMSG if the bytes are at fault, or as the opening left it. */
static struct pm_db *read_stream(FILE *in, struct pm_error *why)
{
	struct pm_db *db = in ? pm_snapshot_read(in, why) : NULL;
	int cause = errno;

	if (in)
		fclose(in);
	else
		pm_fail(why, "%s", pm_file_cause(cause));
	errno = cause;
	return db;
}

static bool merge_saved(struct pm_manager *manager, enum pm_task task, struct pm_db *saved,
			const char *path, struct pm_error *error)
{
	uint32_t nodes = saved->node_count;

	pm_lock(manager);

	bool done = pm_saving_merge(&manager->saving, manager->db, task, saved, pm_now());

	pm_unlock(manager);
	if (!done)
		return pm_fail(error, "cannot use %s: out of memory", path);
	if (task == PM_TASK_STATE || !manager->saving.silences_only)
		pm_log(manager, PM_LOG_INFO, "read the totals of %" PRIu32 " nodes from %s", nodes,
		       path);
	return true;
}

static bool set_aside(struct pm_manager *manager, const char *why, struct pm_error *error)
{
	const char *path = manager->state_file;
	char aside[PATH_MAX];

	if (manager->state_was_in_use)
		return pm_fail(error, "cannot use %s, which another process wrote: %s; not saving",
			       path, why);
	if (!pm_held_file_set_aside(&manager->held_state, aside, sizeof(aside)))
		return pm_fail(error, "cannot use %s: %s; cannot set it aside: %s; not saving",
			       path, why, strerror(errno));
	pm_held_file_release(&manager->held_state);
	pm_log(manager, PM_LOG_ERROR, "cannot use %s: %s; set aside as %s", path, why, aside);
	return true;
}

static bool in_use(const struct pm_manager *manager, struct pm_error *error)
{
	return pm_fail(error, "%s is in use by another process; not saving until that ends",
		       manager->state_file);
}

/* Merges what is at the path now into the DB. True if it may then be replaced. */
static bool restore(struct pm_manager *manager, struct pm_error *error)
{
	const char *path = manager->state_file;
	struct pm_error why;
	struct pm_db *saved = read_stream(pm_held_file_take(&manager->held_state), &why);

	if (!saved && errno == ENOENT)
		return true;
	if (!saved && errno == EWOULDBLOCK) {
		manager->state_was_in_use = true;
		return in_use(manager, error);
	}
	if (!saved && errno == EBADMSG)
		return set_aside(manager, why.text, error);
	if (!saved)
		return pm_fail(error, "cannot read %s: %s; not saving", path, why.text);
	/*
	 * Totals from the process that had the file in use are good, even if it used another port.
	 */
	if (saved->stat[PM_STAT_PORT_GUID] == manager->host->port_guid || manager->state_was_in_use)
		return merge_saved(manager, PM_TASK_STATE, saved, path, error);
	pm_fail(&why, "it is the state of port 0x%016" PRIx64 " (see inherit_state_file)",
		saved->stat[PM_STAT_PORT_GUID]);
	pm_db_destroy(saved);
	return set_aside(manager, why.text, error);
}

/* True if the file holds nothing that the DB lacks. */
static bool load_if_changed(struct pm_manager *manager, struct pm_error *error)
{
	if (pm_held_file_is_current(&manager->held_state) || restore(manager, error))
		return true;
	pm_held_file_release(&manager->held_state);
	return false;
}

static bool write_state(FILE *out, const void *context)
{
	const struct pm_encoding *encoding = context;

	return fwrite(encoding->words, encoding->size, 1, out) == 1;
}

/* Sets *copy to the snapshot to write, or NULL if none is due. False if memory is short. */
static bool copy_to_write(struct pm_manager *manager, struct pm_encoding **copy,
			  struct pm_error *error)
{
	pm_lock(manager);

	bool wanted = pm_saving_should_write(&manager->saving, manager->db);
	bool clears_may_follow = manager->saving.clears_may_follow;

	pm_unlock(manager);
	*copy = wanted ? pm_encoding_to_save(manager, clears_may_follow, error) : NULL;
	return *copy || !wanted;
}

static bool save(struct pm_manager *manager, struct pm_error *error)
{
	for (uint32_t tries = 0; tries < TRIES; tries++) {
		struct pm_encoding *copy;

		if (!load_if_changed(manager, error) || !copy_to_write(manager, &copy, error))
			return false;
		if (!copy)
			return true;

		bool done = pm_held_file_replace(&manager->held_state, write_state, copy);
		int cause = errno;

		pm_encoding_release(manager, copy);
		if (done) {
			manager->state_was_in_use = false;
			return true;
		}
		if (cause != EWOULDBLOCK)
			return pm_fail(error,
				       "cannot write %s: %s; counters are not cleared meanwhile",
				       manager->state_file, pm_file_cause(cause));
	}
	manager->state_was_in_use = true;
	return in_use(manager, error);
}

void pm_state_run(struct pm_manager *manager)
{
	struct pm_error error;

	pm_task_begins(manager, PM_TASK_STATE);
	pm_held_file_share(&manager->held_state, manager->reader_group);

	bool done = save(manager, &error), holds_file = manager->held_state.fd >= 0;

	pm_problem(manager, PM_PROBLEM_STATE, done ? NULL : error.text);
	pm_task_ends(manager, PM_TASK_STATE,
		     done	? PM_TASK_DONE :
		     holds_file ? PM_TASK_FAILED :
				  PM_TASK_UNREAD);
}

static enum pm_task_outcome inherit(struct pm_manager *manager)
{
	enum pm_task_outcome outcome = PM_TASK_DONE;
	struct pm_config config = pm_current_config(manager);
	const char *path = config.inherit_file;
	struct pm_error why, error;

	/* A reload may have taken the setting away. */
	if (pm_path_given(path)) {
		struct pm_db *saved = read_stream(pm_file_open(path), &why);

		if (!saved) {
			outcome = errno == EBADMSG ? PM_TASK_FAILED : PM_TASK_UNREAD;
			pm_fail(&error, "cannot read %s: %s", path, why.text);
		} else if (!merge_saved(manager, PM_TASK_INHERIT, saved, path, &error)) {
			outcome = PM_TASK_UNREAD;
		}
	}
	/* A master that has yet to save is no problem of its standby. */
	if (!manager->saving.silences_only)
		pm_problem(manager, PM_PROBLEM_INHERIT,
			   outcome == PM_TASK_DONE ? NULL : error.text);
	return outcome;
}

void pm_inherit_run(struct pm_manager *manager)
{
	bool wanted = pm_task_begins(manager, PM_TASK_INHERIT);

	pm_task_ends(manager, PM_TASK_INHERIT, wanted ? inherit(manager) : PM_TASK_UNREAD);
}
