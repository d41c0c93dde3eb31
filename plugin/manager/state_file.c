/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "state_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/db/snapshot.h"
#include "osmperfmgr/os/files.h"

/* On failure errno is ENOENT if there is no file, and EBADMSG if its bytes are at fault. */
static struct pm_db *read_file(const char *path, struct pm_error *why)
{
	FILE *in = pm_file_open(path);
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
	char aside[sizeof(manager->state_file) + 16];
	struct stat status;
	uint32_t number = 0;

	do
		snprintf(aside, sizeof(aside), "%s.bad%" PRIu32, path, ++number);
	while (!lstat(aside, &status));
	if (rename(path, aside))
		return pm_fail(error, "cannot use %s: %s; cannot set it aside: %s; not saving",
			       path, why, strerror(errno));
	pm_log(manager, PM_LOG_ERROR, "cannot use %s: %s; set aside as %s, and starting afresh",
	       path, why, aside);
	return true;
}

/* True once the file may be replaced. */
static bool restore(struct pm_manager *manager, struct pm_error *error)
{
	const char *path = manager->state_file;
	struct pm_error why;
	struct pm_db *saved = read_file(path, &why);

	if (!saved && errno == ENOENT)
		return true;
	if (!saved && errno == EBADMSG)
		return set_aside(manager, why.text, error);
	if (!saved)
		return pm_fail(error, "cannot read %s: %s; not saving", path, why.text);
	if (saved->stat[PM_STAT_PORT_GUID] == manager->host->port_guid)
		return take_over(manager, saved, path, error);
	pm_fail(&why, "it is the state of port 0x%016" PRIx64 " (see inherit_state_file)",
		saved->stat[PM_STAT_PORT_GUID]);
	pm_db_destroy(saved);
	return set_aside(manager, why.text, error);
}

static bool write_state(FILE *out, const void *db)
{
	return pm_snapshot_write(out, db);
}

static bool save(struct pm_manager *manager, struct pm_error *error)
{
	struct pm_db *copy = pm_copy(manager, true, error);
	bool done = copy && pm_file_replace(manager->state_file, true, write_state, copy, error);

	pm_db_destroy(copy);
	return done;
}

void pm_state_run(struct pm_manager *manager)
{
	struct pm_error error;

	pm_lock(manager);

	bool read = manager->state_read, wanted = manager->unsaved;

	manager->unsaved = false;
	pm_unlock(manager);
	read = read || restore(manager, &error);

	bool done = read && (!wanted || save(manager, &error));

	pm_lock(manager);
	manager->state_read = read;
	manager->unsaved |= wanted && !done;
	manager->db->stat[done ? PM_STAT_SAVES : PM_STAT_SAVE_FAILURES] += wanted;
	pm_unlock(manager);
	pm_problem(manager, PM_PROBLEM_STATE, done ? NULL : error.text);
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
	memcpy(path, manager->config.inherit_file, sizeof(path));
	pm_unlock(manager);

	struct pm_db *saved = read_file(path, &why);
	bool may_pass = !saved && errno != ENOENT && errno != EBADMSG;
	bool done = saved ? take_over(manager, saved, path, &error) :
			    pm_fail(&error, "cannot read %s: %s", path, why.text);

	pm_lock(manager);
	manager->inherit_again = may_pass;
	pm_unlock(manager);

	pm_problem(manager, PM_PROBLEM_INHERIT, done ? NULL : error.text);
}
