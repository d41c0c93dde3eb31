/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/db/snapshot.h"

/* Of a save, if the file keeps changing while it is being written. */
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

static bool take_over(struct pm_manager *manager, struct pm_db *saved, const char *path,
		      struct pm_error *error)
{
	uint32_t nodes = saved->node_count;
	bool own = path == manager->state_file;

	pm_lock(manager);

	bool done = pm_inherit(manager->db, saved, pm_now().wall_ms);

	if (manager->db->stat[PM_STAT_CLEARS] != (own ? 0 : manager->clears_at_takeover))
		pm_inherit_late(manager->db);
	/* Our own file is about to be replaced, and a manager that is off takes no readings. */
	if (own || !manager->enabled)
		pm_inherit_settle(manager->db);
	pm_unlock(manager);
	if (!done)
		return pm_fail(error, "cannot use %s: out of memory", path);
	pm_log(manager, PM_LOG_INFO, "read the totals of %" PRIu32 " nodes from %s", nodes, path);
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
	/* Whoever had the file in use may have had another port, and its totals are still good. */
	if (saved->stat[PM_STAT_PORT_GUID] == manager->host->port_guid || manager->state_was_in_use)
		return take_over(manager, saved, path, error);
	pm_fail(&why, "it is the state of port 0x%016" PRIx64 " (see inherit_state_file)",
		saved->stat[PM_STAT_PORT_GUID]);
	pm_db_destroy(saved);
	return set_aside(manager, why.text, error);
}

/* True if the file holds nothing that the DB lacks. */
static bool catch_up(struct pm_manager *manager, struct pm_error *error)
{
	if (pm_held_file_is_current(&manager->held_state) || restore(manager, error))
		return true;
	pm_held_file_release(&manager->held_state);
	return false;
}

static bool write_state(FILE *out, const void *db)
{
	return pm_snapshot_write(out, db);
}

static bool save(struct pm_manager *manager, struct pm_error *error)
{
	for (uint32_t tries = 0; tries < TRIES; tries++) {
		struct pm_db *copy =
			catch_up(manager, error) ? pm_copy(manager, true, error) : NULL;

		if (!copy)
			return false;

		bool done = pm_held_file_replace(&manager->held_state, write_state, copy);
		int cause = errno;

		pm_db_destroy(copy);
		if (done) {
			manager->state_was_in_use = false;
			return true;
		}
		if (cause != EWOULDBLOCK)
			return pm_fail(error, "cannot write %s: %s", manager->state_file,
				       pm_file_cause(cause));
	}
	manager->state_was_in_use = true;
	return in_use(manager, error);
}

void pm_state_run(struct pm_manager *manager)
{
	struct pm_error error;

	pm_lock(manager);

	bool wanted = manager->unsaved;

	manager->unsaved = false;
	pm_unlock(manager);

	bool done = wanted ? save(manager, &error) : catch_up(manager, &error);

	pm_lock(manager);
	manager->state_read = manager->held_state.fd >= 0;
	manager->unsaved |= wanted && !done;
	manager->db->stat[done ? PM_STAT_SAVES : PM_STAT_SAVE_FAILURES] += wanted;
	pm_unlock(manager);
	pm_problem(manager, PM_PROBLEM_STATE, done ? NULL : error.text);
}

bool pm_state_look_again(struct pm_manager *manager)
{
	bool own =
		*manager->state_file && !manager->state_read && pm_job_ask(manager, PM_JOB_STATE);
	bool other = manager->inherit_pending && pm_job_ask(manager, PM_JOB_INHERIT);

	return own || other;
}

void pm_state_save_soon(struct pm_manager *manager)
{
	if (!*manager->state_file || !manager->db)
		return;
	manager->unsaved = true;
	pm_job_ask(manager, PM_JOB_STATE);
}

void pm_inherit_run(struct pm_manager *manager)
{
	char path[PM_PATH_SIZE];
	struct pm_error why, error;

	pm_lock(manager);

	bool pending = manager->inherit_pending;

	memcpy(path, manager->config.inherit_file, sizeof(path));
	pm_unlock(manager);
	if (!pending)
		return;

	bool done = true, again = false;

	/* A reload may have taken the setting away. */
	if (pm_path_given(path)) {
		struct pm_db *saved = read_stream(pm_file_open(path), &why);

		again = !saved && errno != EBADMSG;
		done = saved ? take_over(manager, saved, path, &error) :
			       pm_fail(&error, "cannot read %s: %s", path, why.text);
	}
	pm_lock(manager);
	manager->inherit_pending &= again;
	pm_unlock(manager);
	pm_problem(manager, PM_PROBLEM_INHERIT, done ? NULL : error.text);
}
