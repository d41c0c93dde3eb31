/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/os/control.h"
#include "osmperfmgr/os/files.h"
#include "store/journal.h"
#include "sweep_control.h"

struct reading {
	struct pm_manager *manager;
	const char *path; /* of the file that is being read */
	struct pm_error first;
	uint32_t complaints;
};

static void complain(void *context, uint32_t line, const char *cause)
{
	struct reading *reading = context;
	const char *path = reading->path;
	struct pm_error error;

	if (line)
		pm_fail(&error, "%s:%" PRIu32 ": %s", path, line, cause);
	else
		pm_fail(&error, "%s: %s", path, cause);
	pm_log(reading->manager, PM_LOG_ERROR, "%s", error.text);
	if (!reading->complaints++)
		reading->first = error;
}

static bool read_settings(struct reading *reading, struct pm_config *config)
{
	const struct pm_host *host = reading->manager->host;
	FILE *in = pm_file_open(host->settings_file);

	reading->path = host->settings_file;
	if (!in && (errno != ENOENT || host->settings_required))
		complain(reading, 0, pm_file_cause(errno));
	pm_config_defaults(config);
	host->settings(host->context, config);
	if (in) {
		pm_config_read(config, in, complain, reading);
		fclose(in);
	}
	return !reading->complaints;
}

/* True if the node names have changed. */
static bool read_names(struct reading *reading, const struct pm_config *config, bool all_or_none)
{
	const struct pm_host *host = reading->manager->host;

	reading->path = config->name_map;
	return host->read_names &&
	       host->read_names(host->context, config->name_map, all_or_none, complain, reading);
}

/*
 * With the lock held. Handles the two settings that a reload treats differently in osmperfd. True
 * if a change of device has to wait for a restart.
 */
static bool update_standalone(struct pm_manager *manager, struct pm_config *config, FILE *out)
{
	const struct pm_config *before = &manager->from_file;

	/* Act as after a failover, which reads inherit_state_file. */
	if (strcmp(config->inherit_file, before->inherit_file) != 0)
		manager->right_to_clear_lapsed = true;
	if (!strcmp(config->device, before->device))
		return false;
	fprintf(out, "device: \"%s\" -> \"%s\" (at the next start)\n", before->device,
		config->device);
	memcpy(config->device, before->device, sizeof(config->device));
	return true;
}

void pm_settings_apply_group(struct pm_manager *manager, const char *group)
{
	struct pm_control *control = manager->control;
	struct pm_error error;
	gid_t gid = PM_NO_GROUP;
	/* Looked up here, so that a slow directory service cannot hold up the listening thread. */
	bool known = !*group || pm_group_find(group, &gid, &error);

	if (control)
		pm_control_serve(control, gid);
	/* The state file and the journal get the new group when they are next written. */
	if (atomic_exchange(&manager->reader_group, gid) != gid) {
		pm_lock(manager);
		if (manager->db)
			pm_save_soon(manager);
		pm_unlock(manager);
		pm_journal_flush(manager);
	}
	pm_problem(manager, PM_PROBLEM_GROUP, known ? NULL : error.text);
}

void pm_settings_load(struct pm_manager *manager)
{
	struct reading reading = { .manager = manager };

	read_settings(&reading, &manager->config);
	read_names(&reading, &manager->config, false);
	if (reading.complaints)
		pm_problem(manager, PM_PROBLEM_SETTINGS, reading.first.text);
	manager->from_file = manager->config;
}

bool pm_settings_reload(struct pm_manager *manager, FILE *out, struct pm_error *error)
{
	struct reading reading = { .manager = manager };
	struct pm_config config;
	char *changes = NULL;
	size_t size;

	if (read_settings(&reading, &config) && *config.control_group &&
	    !pm_group_find(config.control_group, &(gid_t){ 0 }, error))
		complain(&reading, 0, error->text);

	bool renamed = !reading.complaints && read_names(&reading, &config, true);

	if (reading.complaints)
		return pm_fail(error, "%s%s; nothing was changed", reading.first.text,
			       reading.complaints > 1 ? " (the log has more)" : "");

	FILE *list = open_memstream(&changes, &size);

	if (!list)
		return pm_fail(error, "%s", strerror(errno));
	pm_lock(manager);

	bool enabled_changed = config.enabled != manager->from_file.enabled;
	bool ignore_cas_changed = config.ignore_cas != manager->from_file.ignore_cas;
	bool inheriting = manager->saving.inherit_pending;
	bool deferred = manager->host->standalone && update_standalone(manager, &config, list);

	if (renamed)
		fputs("node names: changed, as of the next discovery\n", list);
	if (!pm_config_update(&manager->config, &manager->from_file, &config, list) && !deferred &&
	    !renamed)
		fputs("nothing changed\n", list);
	manager->from_file = config;
	pm_unlock(manager);
	fclose(list);
	pm_problem(manager, PM_PROBLEM_SETTINGS, NULL);
	/* A damaged inherit_state_file is not tried again, so only a reload ends its problem. */
	if (!inheriting)
		pm_problem(manager, PM_PROBLEM_INHERIT, NULL);
	/* The group may have been made since the last try, or the socket been lost. */
	pm_settings_apply_group(manager, config.control_group);
	if (ignore_cas_changed || renamed)
		pm_manager_topology_changed(manager);
	pm_wake(manager);
	if (enabled_changed && !config.enabled)
		pm_disable(manager);

	bool done = !enabled_changed || !config.enabled || pm_enable(manager, error);

	for (char *rest = changes, *line; done && (line = strsep(&rest, "\n")) && *line;) {
		pm_log(manager, PM_LOG_INFO, "reload: %s", line);
		fprintf(out, "%s\n", line);
	}
	free(changes);
	return done;
}
