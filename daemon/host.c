/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "host.h"

#include <errno.h>
#include <stdlib.h>

#include "osmperfmgr/os/files.h"
#include "osmperfmgr/os/transport.h"

static void host_settings(void *context, struct pm_config *config)
{
	(void)context;
	config->enabled = true;
	config->clears = PM_CLEARS_FULL;
}

static void host_log(void *context, enum pm_log_level level, const char *line)
{
	(void)context, (void)level;
	fprintf(stderr, "%s\n", line);
}

/* The daemon reports the role of an inactive SM, and like one it runs its own discovery. */
static struct pm_host_state host_state(void *context)
{
	(void)context;
	return (struct pm_host_state){ .source = PM_TOPOLOGY_DISCOVERY, .role = PM_ROLE_INACTIVE };
}

/* Cleans a description as opensm does, so that both hosts give a node the same name. */
static char *name_from(const char *description)
{
	enum { KEPT_BYTES = 63 };
	char *name = strndup(description, KEPT_BYTES);

	for (char *at = name; at && *at; at++)
		if ((uint8_t)*at > '~')
			*at = ' ';
	return name;
}

static char *host_rename_node(void *context, uint64_t guid, const char *description)
{
	struct daemon_host *daemon = context;

	pthread_mutex_lock(&daemon->names_lock);

	const char *mapped = name_map_find(&daemon->names, guid);
	char *name = mapped ? strdup(mapped) : name_from(description);

	pthread_mutex_unlock(&daemon->names_lock);
	return name;
}

static bool read_map(struct name_map *map, const char *path, pm_complaint_fn *complain,
		     void *context)
{
	FILE *in = pm_file_open(path);

	if (!in) {
		complain(context, 0, pm_file_cause(errno));
		return false;
	}

	bool good = name_map_read(map, in, complain, context);

	fclose(in);
	return good;
}

static bool host_read_names(void *context, const char *path, bool all_or_none,
			    pm_complaint_fn *complain, void *complaint_context)
{
	struct daemon_host *daemon = context;
	struct name_map map = { 0 };
	bool good = !pm_path_given(path) || read_map(&map, path, complain, complaint_context);

	pthread_mutex_lock(&daemon->names_lock);

	bool changed = (good || !all_or_none) && !name_map_equal(&map, &daemon->names);
	struct name_map unused = changed ? daemon->names : map;

	if (changed)
		daemon->names = map;
	pthread_mutex_unlock(&daemon->names_lock);
	name_map_free(&unused);
	return changed;
}

/* The manager reads the file again, and logs its bad lines. */
static void ignore_complaint(void *context, uint32_t line, const char *cause)
{
	(void)context, (void)line, (void)cause;
}

static bool choose_port(struct pm_host *host, struct pm_error *error)
{
	FILE *in = pm_file_open(host->settings_file);
	struct pm_config config;

	if (!in && (errno != ENOENT || host->settings_required))
		return pm_fail(error, "%s: %s", host->settings_file, pm_file_cause(errno));
	pm_config_defaults(&config);
	if (in) {
		pm_config_read(&config, in, ignore_complaint, NULL);
		fclose(in);
	}
	return pm_device_guid(config.device, &host->port_guid, error);
}

bool daemon_host_init(struct daemon_host *daemon, const char *settings_file, struct pm_error *error)
{
	const char *directory = getenv("STATE_DIRECTORY");

	if (!directory || !*directory)
		directory = PM_STATE_DIRECTORY;
	*daemon = (struct daemon_host){
		.discovery_program = pm_path_from("/proc/self/exe", PM_DISCOVERY_PROGRAM),
		/* systemd gives a list if a drop-in has added a StateDirectory. */
		.directory = strndup(directory, strcspn(directory, ":")),
		.names_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (!daemon->discovery_program)
		return pm_fail(error, "/proc/self/exe: %s", strerror(errno));
	if (!daemon->directory)
		return pm_fail(error, "out of memory");
	daemon->host = (struct pm_host){
		.context = daemon,
		.settings_file = settings_file ? settings_file : PM_SETTINGS_FILE,
		.settings_required = settings_file,
		.cache_directory = daemon->directory,
		.dump_directory = daemon->directory,
		.discovery_program = daemon->discovery_program,
		.standalone = true,
		.settings = host_settings,
		.log = host_log,
		.state = host_state,
		.rename_node = host_rename_node,
		.read_names = host_read_names,
	};
	return choose_port(&daemon->host, error);
}

void daemon_host_free(struct daemon_host *daemon)
{
	free(daemon->discovery_program);
	free(daemon->directory);
	name_map_free(&daemon->names);
}
