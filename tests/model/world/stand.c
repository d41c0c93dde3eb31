/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "stand.h"

#include <err.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct stand stand = { .lock = PTHREAD_MUTEX_INITIALIZER };

static char directory[32];
static struct stand_path settings_file, discovery_program;

struct stand_path stand_path(const char *name)
{
	struct stand_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", directory, name);
	return path;
}

static void write_text(const char *name, const char *text)
{
	FILE *out = fopen(stand_path("aside").text, "we");

	if (!out || fputs(text, out) < 0 || fclose(out) ||
	    rename(stand_path("aside").text, stand_path(name).text))
		err(EXIT_FAILURE, "%s", name);
}

void stand_set(const char *settings)
{
	write_text("osmperfmgr.conf", settings);
}

static void no_settings(void *context, struct pm_config *config)
{
	(void)context, (void)config;
}

static void read_line(void *context, enum pm_log_level level, const char *line)
{
	(void)context, (void)level;
	if (strchr(line, '\n'))
		abort();
}

static struct pm_host_state state(void *context)
{
	enum pm_role role = stand.role;
	bool master = role == PM_ROLE_MASTER;

	(void)context;
	return (struct pm_host_state){ .source = master ? PM_TOPOLOGY_HOST : PM_TOPOLOGY_DISCOVERY,
				       .may_clear = master,
				       .role = role };
}

static bool copy_topology(void *context, struct pm_topology *topology, uint64_t *hold_us)
{
	(void)context, (void)hold_us;
	pthread_mutex_lock(&stand.lock);
	model_describe(&stand.fabric, topology);
	pthread_mutex_unlock(&stand.lock);
	return true;
}

static bool has_listeners(void *context)
{
	(void)context;
	return true;
}

static void publish(void *context, const struct pm_port_growth *reading)
{
	(void)context;
	atomic_fetch_add_explicit(&stand.readings, *reading->name != '\0', memory_order_relaxed);
}

/* It always finds the fabric as it began. */
static void install_discovery(void)
{
	FILE *out = fopen(stand_path("discover.out").text, "we");
	struct pm_topology topology = { 0 };

	model_describe(&stand.fabric, &topology);
	if (!out || !pm_topology_write(&topology, out) || fclose(out))
		err(EXIT_FAILURE, "discover.out");
	pm_topology_free(&topology);
	write_text("discover", "#!/bin/sh\nexec /bin/cat \"$0.out\"\n");
	discovery_program = stand_path("discover");
	chmod(discovery_program.text, S_IRWXU);
}

void stand_open(const char *settings)
{
	/* Short, because a socket's path is. */
	snprintf(directory, sizeof(directory), "/tmp/osmperf-XXXXXX");
	if (!mkdtemp(directory))
		err(EXIT_FAILURE, "%s", directory);
	setenv("OSMPERFMGR_RUN_DIR", directory, true);
	settings_file = stand_path("osmperfmgr.conf");
	stand_set(settings);
	model_fabric_init(&stand.fabric, 1);
	model_small_fabric(&stand.fabric);
	stand.wire.subnet = &stand.fabric.subnet;
	stand.role = PM_ROLE_MASTER;
	install_discovery();
	stand.host = (struct pm_host){ .port_guid = STAND_PORT_GUID,
				       .settings_file = settings_file.text,
				       .cache_directory = directory,
				       .dump_directory = directory,
				       .discovery_program = discovery_program.text,
				       .settings = no_settings,
				       .log = read_line,
				       .state = state,
				       .copy_topology = copy_topology,
				       .rename_node = model_keep_name,
				       .has_listeners = has_listeners,
				       .publish = publish };
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

void stand_close(void)
{
	if (nftw(directory, remove_file, 1, FTW_DEPTH | FTW_PHYS))
		err(EXIT_FAILURE, "%s", directory);
}
