/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "enabling.h"

#include <errno.h>
#include <string.h>

#define DISABLE_MS 900

static bool enable_locked(struct pm_manager *manager, struct pm_error *error)
{
	if (manager->closing)
		return pm_fail(error, "%s is exiting", pm_host_name(manager->host));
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

const char *pm_unsaved_name(const struct pm_manager *manager)
{
	return *manager->state_file ? manager->state_file : "a dump";
}

void pm_disable(struct pm_manager *manager)
{
	stop(manager, false);
	if (!pm_jobs_finish(manager, pm_in_ms(DISABLE_MS)) && !manager->enabled)
		pm_log(manager, PM_LOG_ERROR,
		       "disabled, but a slow disk or device is still busy; %s may not be saved yet",
		       pm_unsaved_name(manager));
}

void pm_manager_close(struct pm_manager *manager)
{
	stop(manager, true);
}
