/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's life: created, started and destroyed. This file ties the others together. */
#include "osmperfmgr/manager/manager.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/engine.h"
#include "engine/lid_check.h"
#include "engine/topology_source.h"
#include "osmperfmgr/manager/commands.h"
#include "osmperfmgr/os/control.h"
#include "settings.h"
#include "store/dumps.h"
#include "store/journal.h"
#include "store/journal_file.h"
#include "store/state_file.h"
#include "sweep_control.h"
#include "vendor/poller.h"

#define ABANDON_MS 900
#define DESTROY_MS 1400

/* osmperfd delays no SM by exiting slowly, so it can wait longer for a slow disk. */
#define STANDALONE_DESTROY_MS 30000

static const struct {
	const char *name;
	void (*run)(struct pm_manager *manager);
} jobs[PM_JOBS] = {
	[PM_JOB_ENGINE] = { "osmperf-sweep", pm_engine_run },
	[PM_JOB_STATE] = { "osmperf-state", pm_state_run },
	[PM_JOB_INHERIT] = { "osmperf-inherit", pm_inherit_run },
	[PM_JOB_DUMP] = { "osmperf-dump", pm_dump_run },
	[PM_JOB_DISCOVER] = { "osmperf-disco", pm_discover_run },
	[PM_JOB_CHECK_LIDS] = { "osmperf-lids", pm_lid_check_run },
	[PM_JOB_JOURNAL] = { "osmperf-journal", pm_journal_run },
	[PM_JOB_VENDOR] = { "osmperf-vendor", pm_vendor_poll_run },
};

static void run_job(struct pm_worker *worker)
{
	struct pm_manager *manager = worker->context;

	jobs[worker - manager->workers].run(manager);
}

static void after_job(struct pm_worker *worker)
{
	struct pm_manager *manager = worker->context;

	pm_wake(manager);
	pthread_cond_broadcast(&manager->progress);
}

static bool start_task(void *manager, enum pm_task task)
{
	return pm_job_ask(manager, (enum pm_job)task);
}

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
	manager->held_state = (struct pm_held_file){ .path = manager->state_file,
						     .fd = -1,
						     .group = PM_NO_GROUP };
	manager->reader_group = PM_NO_GROUP;
	pthread_mutex_init(&manager->readers, NULL);
	pthread_mutex_init(&manager->lock, NULL);
	pm_cond_init(&manager->progress);
	for (enum pm_job job = 0; job < PM_JOBS; job++)
		manager->workers[job] = (struct pm_worker){ .name = jobs[job].name,
							    .lock = &manager->lock,
							    .run = run_job,
							    .after_run = after_job,
							    .context = manager };
	pm_settings_load(manager);
	manager->event_log.config = &manager->config;

	const char *path = manager->config.state_file;

	if (!*path)
		snprintf(manager->state_file, sizeof(manager->state_file),
			 "%s/osmperfmgr-0x%016" PRIx64 ".state", host->cache_directory,
			 host->port_guid);
	else if (strcmp(path, PM_OFF) != 0)
		snprintf(manager->state_file, sizeof(manager->state_file), "%s", path);
	manager->saving = (struct pm_saving){ .config = &manager->config,
					      .has_file = *manager->state_file,
					      .start = start_task,
					      .context = manager };
	return manager;
}

static void report_socket_trouble(void *manager, const char *trouble)
{
	pm_problem(manager, PM_PROBLEM_SOCKET, trouble);
}

void pm_manager_start(struct pm_manager *manager)
{
	struct pm_config config = pm_current_config(manager);
	struct pm_error error;

	if (config.enabled && !pm_enable(manager, &error))
		pm_log(manager, PM_LOG_ERROR, "%s", error.text);
	if (strcmp(config.control_socket, PM_OFF) != 0) {
		struct pm_control_handler handler = { pm_command_serve, report_socket_trouble,
						      manager };

		manager->control = pm_control_create(&handler, manager->host->port_guid,
						     config.control_socket);
		if (!manager->control)
			pm_problem(manager, PM_PROBLEM_SOCKET, "out of memory or threads");
	}
	pm_settings_apply_group(manager, config.control_group);
}

static void give_up(struct pm_manager *manager)
{
	pm_log(manager, PM_LOG_ERROR,
	       "exiting without waiting for a slow disk or device; %s may not be saved",
	       pm_unsaved_name(manager));
}

void pm_manager_abandon(struct pm_manager *manager)
{
	pm_jobs_finish(manager, pm_in_ms(ABANDON_MS));
	give_up(manager);
}

bool pm_manager_destroy(struct pm_manager *manager)
{
	if (!manager)
		return true;

	int64_t deadline_us =
		pm_in_ms(manager->host->standalone ? STANDALONE_DESTROY_MS : DESTROY_MS);

	pm_manager_close(manager);

	bool finished = pm_control_close(manager->control, deadline_us);

	/* A save that failed gets one more try. */
	pm_lock(manager);
	if (manager->saving.unsaved && !pm_job_busy(manager, PM_JOB_ENGINE) &&
	    !pm_job_busy(manager, PM_JOB_STATE))
		pm_save_soon(manager);
	pm_unlock(manager);
	finished &= pm_jobs_finish(manager, deadline_us);
	if (finished)
		pm_journal_close(manager);
	if (!finished || !pm_jobs_finish(manager, deadline_us)) {
		give_up(manager);
		return false;
	}
	for (enum pm_problem problem = 0; problem < PM_PROBLEMS; problem++)
		free(manager->problems[problem]);
	pm_control_destroy(manager->control);
	pm_held_file_release(&manager->held_state);
	pm_journal_store_destroy(manager->journal);
	free(manager->claims);
	pm_db_destroy(manager->db);
	pthread_cond_destroy(&manager->progress);
	pthread_mutex_destroy(&manager->lock);
	pthread_mutex_destroy(&manager->readers);
	close(manager->wake);
	free(manager);
	return true;
}
