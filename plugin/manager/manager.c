/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's life: created, started, enabled and disabled, destroyed. */
#include "store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "osmperfmgr/os/control.h"

#define DISABLE_MS 900
#define DESTROY_MS 1400

/* Trap 144 comes before opensm has fetched the new name. */
#define RENAME_MS 10000

struct pm_manager *pm_manager_create(const struct pm_host *host)
{
	struct pm_manager *manager = calloc(1, sizeof(*manager));

	if (!manager)
		return NULL;
	manager->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (manager->wake < 0) {
		free(manager);
		return NULL;
	}
	manager->host = host;
	pthread_mutex_init(&manager->readers, NULL);
	pthread_mutex_init(&manager->lock, NULL);
	pm_cond_init(&manager->progress);
	pm_settings_load(manager);

	const char *path = manager->config.state_file;

	if (!*path)
		snprintf(manager->state_file, sizeof(manager->state_file),
			 "%s/osmperfmgr-0x%016" PRIx64 ".state", host->cache_directory,
			 host->port_guid);
	else if (strcmp(path, PM_OFF) != 0)
		snprintf(manager->state_file, sizeof(manager->state_file), "%s", path);
	return manager;
}

void pm_manager_start(struct pm_manager *manager)
{
	struct pm_error error;

	pm_lock(manager);

	struct pm_config config = manager->config;

	pm_unlock(manager);
	if (config.enabled && !pm_enable(manager, &error))
		pm_log(manager, PM_LOG_ERROR, "%s", error.text);
	if (!strcmp(config.control_socket, PM_OFF))
		return;
	manager->control =
		pm_control_open(manager, manager->host->port_guid, config.control_socket, &error);
	if (manager->control)
		pm_share_socket(manager, config.control_group);
	else
		pm_problem(manager, PM_PROBLEM_SOCKET, error.text);
}

void pm_share_socket(struct pm_manager *manager, const char *group)
{
	const struct pm_control *control = manager->control;
	struct pm_error error;

	if (control)
		pm_problem(manager, PM_PROBLEM_SOCKET,
			   pm_control_share(control, group, &error) ? NULL : error.text);
}

void pm_wake(struct pm_manager *manager)
{
	eventfd_write(manager->wake, 1);
}

static bool enable_locked(struct pm_manager *manager, struct pm_error *error)
{
	if (manager->closing)
		return pm_fail(error, "opensm is exiting");
	if (!manager->db)
		manager->db = pm_db_create();
	if (!manager->db || !pm_job_ask(manager, PM_JOB_ENGINE))
		return pm_fail(error, "cannot enable: %s", strerror(errno));
	manager->enabled = true;
	pthread_cond_broadcast(&manager->progress);
	return true;
}

bool pm_enable(struct pm_manager *manager, struct pm_error *error)
{
	pm_lock(manager);

	bool done = manager->enabled || enable_locked(manager, error);

	manager->config.enabled = done;
	pm_unlock(manager);
	return done;
}

static void stop(struct pm_manager *manager, bool for_good)
{
	pm_lock(manager);
	manager->closing |= for_good;
	manager->config.enabled = false;
	manager->enabled = false;
	pthread_cond_broadcast(&manager->progress);
	pm_unlock(manager);
	pm_wake(manager);
}

static const char *state_name(const struct pm_manager *manager)
{
	return *manager->state_file ? manager->state_file : "a dump";
}

void pm_disable(struct pm_manager *manager)
{
	stop(manager, false);
	if (!pm_jobs_finish(manager, pm_in_ms(DISABLE_MS)) && !manager->enabled)
		pm_log(manager, PM_LOG_ERROR,
		       "disabled, but a slow disk or device is still busy; %s may not be saved yet",
		       state_name(manager));
}

void pm_manager_close(struct pm_manager *manager)
{
	stop(manager, true);
}

static void give_up(struct pm_manager *manager)
{
	pm_log(manager, PM_LOG_ERROR,
	       "exiting without waiting for a slow disk or device; %s may not be saved",
	       state_name(manager));
	manager->abandoned = true;
}

void pm_manager_abandon(struct pm_manager *manager)
{
	pm_jobs_finish(manager, pm_in_ms(DISABLE_MS));
	give_up(manager);
}

bool pm_manager_destroy(struct pm_manager *manager)
{
	int64_t deadline_us = pm_in_ms(DESTROY_MS);

	if (!manager)
		return true;
	pm_manager_close(manager);

	bool finished = pm_control_close(manager->control, deadline_us);

	/* A save that failed gets one more try. */
	pm_lock(manager);
	if (manager->unsaved && !pm_job_busy(manager, PM_JOB_ENGINE) &&
	    !pm_job_busy(manager, PM_JOB_STATE))
		pm_state_save_soon(manager);
	pm_unlock(manager);
	if (!pm_jobs_finish(manager, deadline_us) || !finished) {
		give_up(manager);
		return false;
	}
	for (enum pm_problem problem = 0; problem < PM_PROBLEMS; problem++)
		free(manager->problems[problem]);
	pm_db_destroy(manager->db);
	pthread_cond_destroy(&manager->progress);
	pthread_mutex_destroy(&manager->lock);
	pthread_mutex_destroy(&manager->readers);
	close(manager->wake);
	free(manager);
	return true;
}

void pm_manager_topology_changed(struct pm_manager *manager)
{
	manager->topology_changed = true;
	if (manager->enabled)
		pm_wake(manager);
}

void pm_manager_names_may_change(struct pm_manager *manager)
{
	manager->names_doubtful_until_us = pm_in_ms(RENAME_MS);
}

void pm_manager_not_master(struct pm_manager *manager)
{
	manager->was_deposed = true;
}

void pm_manager_describe(struct pm_manager *manager, const char **state, const char **sweep_state)
{
	pm_lock(manager);
	*state = manager->enabled ? "Enabled" : "Disabled";
	*sweep_state = manager->phase == PM_PHASE_IDLE ? "Sleeping" : "Active";
	pm_unlock(manager);
}
