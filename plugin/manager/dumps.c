/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Copies of the DB for readers, and dumps made from them. */
#include "store.h"

#include <string.h>
#include <unistd.h>

#include "osmperfmgr/db/view.h"
#include "osmperfmgr/os/files.h"

#define DEFAULT_DUMP_FILE "opensm_port_counters.log"

/* After a reader has held the lock during a sweep, the sweep has it this many times as long. */
#define SWEEP_SHARE 4

static void fill_figures(const struct pm_manager *manager, struct pm_db *db, enum pm_role role)
{
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)pm_now().wall_ms;
	db->stat[PM_STAT_PORT_GUID] = manager->host->port_guid;
	db->stat[PM_STAT_ENABLED] = manager->enabled;
	db->stat[PM_STAT_BOUND] = manager->bound;
	db->stat[PM_STAT_ROLE] = role;
	db->stat[PM_STAT_PERIOD_MS] = manager->config.period_ms;
	db->stat[PM_STAT_ALERT_WINDOW_MS] = manager->config.alert_window_ms;
	db->stat[PM_STAT_HIDE_ABSENT] = manager->config.hide_absent;
}

static struct pm_db *copy_locked(struct pm_manager *manager, bool ports, enum pm_role role)
{
	struct pm_db *db = manager->db;
	struct pm_db *copy = db && ports ? pm_db_copy(db) : pm_db_create();

	if (!copy)
		return NULL;
	if (db && !ports) {
		fill_figures(manager, db, role);
		pm_db_count(db);
		memcpy(copy->stat, db->stat, sizeof(db->stat));
	}
	fill_figures(manager, copy, role);
	return copy;
}

struct pm_db *pm_copy(struct pm_manager *manager, bool ports, struct pm_error *error)
{
	const struct pm_host *host = manager->host;
	enum pm_role role = manager->abandoned ? PM_ROLE_STARTING : host->role(host->context);

	pthread_mutex_lock(&manager->readers);
	pm_lock(manager);

	int64_t began_us = pm_mono_us();
	struct pm_db *copy = copy_locked(manager, ports, role);
	bool sweeping = manager->phase == PM_PHASE_READING;

	pm_unlock(manager);
	if (sweeping)
		usleep((useconds_t)PM_MIN((pm_mono_us() - began_us) * SWEEP_SHARE, 100000));
	pthread_mutex_unlock(&manager->readers);
	if (!copy)
		pm_fail(error, "out of memory");
	else if (ports)
		pm_db_count(copy);
	return copy;
}

struct dump {
	const struct pm_format *format;
	struct pm_db *db;
};

static bool write_dump(FILE *out, const void *context)
{
	const struct dump *dump = context;

	dump->format->write(out, dump->db);
	return !ferror(out);
}

bool pm_dump(struct pm_manager *manager, const struct pm_format *format, const char *path,
	     struct pm_error *error)
{
	struct dump dump = { format, pm_copy(manager, true, error) };
	char usual[PM_PATH_SIZE * 2];

	snprintf(usual, sizeof(usual), "%s/" DEFAULT_DUMP_FILE, manager->host->dump_directory);

	bool done =
		dump.db && pm_file_replace(*path ? path : usual, false, write_dump, &dump, error);

	pm_db_destroy(dump.db);
	return done;
}

void pm_dump_run(struct pm_manager *manager)
{
	struct pm_error error;

	pm_lock(manager);

	struct pm_config config = manager->config;

	pm_unlock(manager);
	if (!pm_path_given(config.periodic_file))
		return;

	const struct pm_format *format = pm_format_find(config.periodic_format, &error);
	bool done = format && pm_dump(manager, format, config.periodic_file, &error);

	pm_problem(manager, PM_PROBLEM_DUMP, done ? NULL : error.text);
}
