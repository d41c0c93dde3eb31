/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "store.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "osmperfmgr/health/alert_text.h"
#include "osmperfmgr/health/verdict.h"

/* Trap 144 comes before opensm has fetched the new name. */
#define RENAME_MS 10000

/* The limit for each problem, so that one that flaps cannot flood the log. */
#define LINES_A_MINUTE 20

void pm_log(struct pm_manager *manager, enum pm_log_level level, const char *format, ...)
{
	char line[PM_LOG_LINE_SIZE] = "osmperfmgr: ";
	size_t prefix = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + prefix, sizeof(line) - prefix, format, arguments);
	va_end(arguments);
	manager->host->log(manager->host->context, level, line);
}

bool pm_log_allowed(struct pm_manager *manager, struct pm_log_quota *quota, const char *subject)
{
	pm_lock(manager);

	bool allowed = pm_quota_take(&quota->lines, LINES_A_MINUTE, pm_mono_us());
	bool notice = !allowed && pm_quota_take(&quota->notices, 1, pm_mono_us());

	pm_unlock(manager);
	if (notice)
		pm_log(manager, PM_LOG_ERROR,
		       "%s: changes too often to log for the rest of this minute; see the status",
		       subject);
	return allowed;
}

static const uint8_t subjects[PM_PROBLEMS] = {
	[PM_PROBLEM_BIND] = PM_SUBJECT_BINDING,
	[PM_PROBLEM_LOCAL_PORT] = PM_SUBJECT_LOCAL_PORT,
	[PM_PROBLEM_SWEEP] = PM_SUBJECT_SWEEP,
	[PM_PROBLEM_TOPOLOGY] = PM_SUBJECT_TOPOLOGY,
	[PM_PROBLEM_STATE] = PM_SUBJECT_STATE,
	[PM_PROBLEM_INHERIT] = PM_SUBJECT_INHERIT,
	[PM_PROBLEM_DUMP] = PM_SUBJECT_DUMP,
	[PM_PROBLEM_DISCOVERY] = PM_SUBJECT_DISCOVERY,
	[PM_PROBLEM_LID_CHECK] = PM_SUBJECT_LID_CHECK,
	[PM_PROBLEM_SOCKET] = PM_SUBJECT_SOCKET,
	[PM_PROBLEM_GROUP] = PM_SUBJECT_SOCKET,
	[PM_PROBLEM_SETTINGS] = PM_SUBJECT_SETTINGS,
	[PM_PROBLEM_JOURNAL] = PM_SUBJECT_JOURNAL,
	[PM_PROBLEM_REGISTERS] = PM_SUBJECT_REGISTERS,
};

enum pm_subject pm_problem_subject(enum pm_problem problem)
{
	return subjects[problem];
}

const char *pm_problem_name(enum pm_problem problem)
{
	return pm_subject_name(subjects[problem]);
}

void pm_problem(struct pm_manager *manager, enum pm_problem problem, const char *text)
{
	pm_lock(manager);

	char *old = manager->problems[problem];
	bool changed = old && text ? strcmp(old, text) != 0 : old || text;
	bool held_back = manager->problem_unlogged[problem];
	bool began_or_ended = !old != !text;

	if (!old && text)
		manager->problem_since_ms[problem] = pm_now().wall_ms;
	if (changed) {
		free(old);
		manager->problems[problem] = text ? strdup(text) : NULL;
		pthread_cond_broadcast(&manager->progress);
	}
	pm_unlock(manager);
	if (!changed && !held_back)
		return;

	const char *name = pm_problem_name(problem);
	bool allowed = pm_log_allowed(manager, &manager->problem_lines[problem], name);

	if (allowed)
		pm_log(manager, PM_LOG_ERROR, "%s: %s", name, text ? text : "working again");
	if (allowed && (began_or_ended || held_back))
		pm_log(manager, PM_LOG_ERROR, "alert %s: %s : %s", text ? "raised" : "cleared",
		       pm_alert_name(PM_ALERT_MANAGER_PROBLEM), name);
	/* A line that the quota held back is logged at a later call, so the last one is true. */
	pm_lock(manager);
	manager->problem_unlogged[problem] = !allowed;
	pm_unlock(manager);
}

void pm_wake(struct pm_manager *manager)
{
	eventfd_write(manager->wake, 1);
}

struct pm_config pm_current_config(struct pm_manager *manager)
{
	pm_lock(manager);

	struct pm_config config = manager->config;

	pm_unlock(manager);
	return config;
}

static bool any_busy(const struct pm_manager *manager)
{
	for (enum pm_job job = 0; job < PM_JOBS; job++)
		if (pm_job_busy(manager, job))
			return true;
	return false;
}

bool pm_jobs_finish(struct pm_manager *manager, int64_t deadline_us)
{
	pm_lock(manager);
	/* Someone may enable again while we wait. */
	while (any_busy(manager) && !manager->enabled &&
	       pm_cond_wait(&manager->progress, &manager->lock, deadline_us))
		;

	bool finished = !any_busy(manager);

	pm_unlock(manager);
	for (enum pm_job job = 0; job < PM_JOBS; job++)
		pm_worker_join(&manager->workers[job]);
	return finished;
}

bool pm_task_begins(struct pm_manager *manager, enum pm_task task)
{
	pm_lock(manager);

	bool wanted = pm_saving_task_begins(&manager->saving, task, pm_mono_us());

	pm_unlock(manager);
	return wanted;
}

void pm_task_ends(struct pm_manager *manager, enum pm_task task, enum pm_task_outcome outcome)
{
	pm_lock(manager);
	pm_saving_task_ends(&manager->saving, manager->db, task, outcome, pm_mono_us());
	pm_unlock(manager);
}

void pm_manager_topology_changed(struct pm_manager *manager)
{
	manager->topology_changed = true;
	if (manager->enabled)
		pm_wake(manager);
}

void pm_manager_names_may_change(struct pm_manager *manager)
{
	manager->names_may_change_until_us = pm_in_ms(RENAME_MS);
}

void pm_manager_may_not_clear(struct pm_manager *manager)
{
	manager->right_to_clear_lapsed = true;
}

void pm_manager_describe(struct pm_manager *manager, const char **state, const char **sweep_state)
{
	pm_lock(manager);
	*state = manager->enabled ? "Enabled" : "Disabled";
	*sweep_state = manager->phase == PM_PHASE_IDLE ? "Sleeping" : "Active";
	pm_unlock(manager);
}
