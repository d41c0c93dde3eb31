/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Our lines in opensm's log. */
#include "store.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void pm_log(struct pm_manager *manager, enum pm_log_level level, const char *format, ...)
{
	char line[PM_LOG_LINE_SIZE] = "osmperfmgr: ";
	size_t prefix = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + prefix, sizeof(line) - prefix, format, arguments);
	va_end(arguments);
	if (!manager->abandoned)
		manager->host->log(manager->host->context, level, line);
}

const char *pm_problem_name(enum pm_problem problem)
{
	static const char *const names[PM_PROBLEMS] = {
		[PM_PROBLEM_BIND] = "binding",		[PM_PROBLEM_TOPOLOGY] = "topology",
		[PM_PROBLEM_STATE] = "state file",	[PM_PROBLEM_INHERIT] = "inherited state",
		[PM_PROBLEM_DUMP] = "periodic dump",	[PM_PROBLEM_DISCOVERY] = "discovery",
		[PM_PROBLEM_SOCKET] = "control socket", [PM_PROBLEM_SETTINGS] = "settings",
	};

	return names[problem];
}

void pm_problem(struct pm_manager *manager, enum pm_problem problem, const char *text)
{
	pm_lock(manager);

	char *old = manager->problems[problem];
	bool changed = old && text ? strcmp(old, text) != 0 : old || text;

	if (changed) {
		free(old);
		manager->problems[problem] = text ? strdup(text) : NULL;
		pthread_cond_broadcast(&manager->progress);
	}
	pm_unlock(manager);
	if (changed)
		pm_log(manager, PM_LOG_ERROR, "%s: %s", pm_problem_name(problem),
		       text ? text : "working again");
}
