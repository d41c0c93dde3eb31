/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The entry points that opensm calls, and the host that the manager sees. */
#include "opensm.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <syslog.h>
#include <unistd.h>

#include "osmperfmgr/os/system.h"
#include "osmperfmgr/util/text.h"

#define STARTUP_POLL_MS 2
#define CONSOLE_EXIT_MS 400
#define TRAP_LOCAL_CHANGES 144

struct plugin {
	osm_opensm_t *osm;
	struct pm_host host;
	struct pm_manager *manager;
	char *settings_file, *discovery_program, *dump_directory;
	char *_Atomic claimed_console;
	pthread_t thread;
	int stop; /* an eventfd */
	atomic_bool subnet_up, silenced;
};

/* There is one manager per process. */
static struct plugin *instance;

/* The first plugin in opensm's list, if that is not ours, with our delete() in front of its own. */
static osm_event_plugin_t first_plugin;
static void (*first_plugins_delete)(void *data);

static void host_settings(void *context, struct pm_config *config)
{
	pm_builtin_settings(((struct plugin *)context)->osm, config);
}

static void host_log(void *context, enum pm_log_level level, const char *line)
{
	/* opensm formats into a fixed buffer, unchecked. */
	osm_log(&((struct plugin *)context)->osm->log,
		level == PM_LOG_ERROR ? OSM_LOG_ERROR : OSM_LOG_INFO, "%.2000s\n", line);
}

static uint8_t sm_state(const struct plugin *plugin)
{
	return __atomic_load_n(&plugin->osm->subn.sm_state, __ATOMIC_RELAXED);
}

/* A handover leads straight from standby to master, with the tables still frozen. */
static bool taking_over(const struct plugin *plugin)
{
	return __atomic_load_n(&plugin->osm->subn.coming_out_of_standby, __ATOMIC_RELAXED);
}

/* opensm's tables are whole only on a master that has brought the subnet up. */
static struct pm_host_state host_state(void *context)
{
	const struct plugin *plugin = context;
	uint8_t state = sm_state(plugin);

	if (state == IB_SMINFO_STATE_MASTER && plugin->subnet_up && !taking_over(plugin))
		return (struct pm_host_state){ PM_TOPOLOGY_HOST, true, PM_ROLE_MASTER };
	if (state == IB_SMINFO_STATE_STANDBY)
		return (struct pm_host_state){ PM_TOPOLOGY_DISCOVERY, false, PM_ROLE_STANDBY };
	if (state == IB_SMINFO_STATE_NOTACTIVE)
		return (struct pm_host_state){ PM_TOPOLOGY_DISCOVERY, false, PM_ROLE_INACTIVE };
	return (struct pm_host_state){ PM_TOPOLOGY_NONE, false, PM_ROLE_STARTING };
}

static bool host_copy_topology(void *context, struct pm_topology *topology, uint64_t *hold_us)
{
	return pm_tables_copy(((struct plugin *)context)->osm, topology, hold_us);
}

static char *host_rename_node(void *context, uint64_t guid, const char *description)
{
	char copy[IB_NODE_DESCRIPTION_SIZE + 1];

	/* As opensm does with its own: it blanks every byte that is not printable. */
	snprintf(copy, sizeof(copy), "%s", description);
	return remap_node_name(((struct plugin *)context)->osm->node_name_map, guid, copy);
}

static bool host_has_listeners(void *context)
{
	return cl_qlist_count(&((struct plugin *)context)->osm->plugin_list) > 1;
}

static void host_publish(void *context, const struct pm_reading *reading)
{
	pm_events_publish(((struct plugin *)context)->osm, reading);
}

static char *beside(const char *file, const char *name)
{
	const char *slash = strrchr(file, '/');
	char *path;

	return asprintf(&path, "%.*s%s", slash ? (int)(slash - file + 1) : 0, file, name) < 0 ?
		       NULL :
		       path;
}

/* The options of all plugins are one string. Ours follow our name, up to the next plugin's. */
static char *named_settings_file(const char *options)
{
	static const char option[] = "--conf_file";
	char *copy = strdup(options ? options : ""), *rest = copy, *path = NULL;
	bool ours = false, after_option = false;

	for (const char *word; copy && !path && *(word = pm_next_word(&rest));
	     after_option = *word == '-') {
		if (!after_option && *word != '-')
			ours = false;
		if (!strcmp(word, PACKAGE_NAME))
			ours = true;
		else if (ours && !strcmp(word, option))
			path = strdup(pm_next_word(&rest));
		else if (ours && !strncmp(word, option, strlen(option)) &&
			 word[strlen(option)] == '=')
			path = strdup(word + sizeof(option));
	}
	free(copy);
	return path;
}

static bool describe_host(struct plugin *plugin)
{
	const osm_subn_opt_t *options = &plugin->osm->subn.opt;
	const char *cache = getenv("OSM_CACHE_DIR");
	char *named = named_settings_file(options->event_plugin_options);
	static const char anchor;
	Dl_info library;

	plugin->settings_file = named ? named :
					beside(options->config_file ? options->config_file :
								      OSM_DEFAULT_CONFIG_FILE,
					       "osmperfmgr.conf");
	if (dladdr(&anchor, &library))
		plugin->discovery_program =
			beside(library.dli_fname, "osmperfmgr/osmperf-discover");
	plugin->dump_directory =
		strdup(options->dump_files_dir ? options->dump_files_dir : OSM_DEFAULT_TMP_DIR);
	plugin->host = (struct pm_host){
		.context = plugin,
		.port_guid = cl_ntoh64(plugin->osm->subn.sm_port_guid),
		.m_key = cl_ntoh64(options->m_key),
		.settings_file = plugin->settings_file,
		.settings_required = named,
		.cache_directory = cache && *cache ? cache : OSM_DEFAULT_CACHE_DIR,
		.dump_directory = plugin->dump_directory,
		.discovery_program = plugin->discovery_program,
		.settings = host_settings,
		.log = host_log,
		.state = host_state,
		.copy_topology = host_copy_topology,
		.rename_node = host_rename_node,
		.has_listeners = host_has_listeners,
		.publish = host_publish,
	};
	return plugin->settings_file && plugin->discovery_program && plugin->dump_directory;
}

/* Both managers would clear counters under each other. */
static void silence_builtin(struct plugin *plugin)
{
	if (!atomic_exchange(&plugin->silenced, true))
		pm_builtin_silence(plugin->osm);
}

/* No event says that opensm has finished starting: an inactive SM sends none at all. */
static void *start_and_serve(void *argument)
{
	struct plugin *plugin = argument;

	while (!pm_opensm_is_bound(plugin->osm))
		if (poll(&(struct pollfd){ plugin->stop, POLLIN, 0 }, 1, STARTUP_POLL_MS) > 0)
			return NULL;
	silence_builtin(plugin);
	pm_manager_start(plugin->manager);
	if (plugin->claimed_console)
		pm_console_serve(plugin->osm, plugin->manager, plugin->stop);
	return NULL;
}

static void release(struct plugin *plugin)
{
	if (plugin->stop >= 0)
		close(plugin->stop);
	free(plugin->claimed_console);
	free(plugin->settings_file);
	free(plugin->discovery_program);
	free(plugin->dump_directory);
	free(plugin);
}

/* What a stuck thread may still use is left alone. The library stays mapped: -z nodelete. */
static void plugin_delete(void *data)
{
	struct plugin *plugin = instance;
	struct timespec deadline = pm_timespec((pm_now().wall_ms + CONSOLE_EXIT_MS) * 1000);

	(void)data;
	instance = NULL;
	if (!plugin)
		return;
	pm_manager_close(plugin->manager);
	eventfd_write(plugin->stop, 1);
	if (pthread_timedjoin_np(plugin->thread, NULL, &deadline))
		pm_manager_abandon(plugin->manager);
	else if (pm_manager_destroy(plugin->manager))
		release(plugin);
}

static void delete_us_first(void *data)
{
	plugin_delete(NULL);
	if (first_plugins_delete)
		first_plugins_delete(data);
}

/* opensm unloads plugins in order, and our sweep thread may be inside any of them. */
static void hook_first_plugin(osm_opensm_t *osm)
{
	if (cl_is_qlist_empty(&osm->plugin_list))
		return;

	osm_epi_plugin_t *first = (osm_epi_plugin_t *)cl_qlist_head(&osm->plugin_list);

	first_plugin = *first->impl;
	first_plugins_delete = first_plugin.delete;
	first_plugin.delete = delete_us_first;
	first->impl = &first_plugin;
}

/* The loader compares only version strings, and configure flags move these fields too. */
static bool layout_matches(const osm_opensm_t *osm)
{
	static const char refusal[] =
		"osmperfmgr: not loaded: this opensm's data layout differs from "
		"the headers that the plugin was built with; rebuild it with this opensm's";

	if (osm->subn.p_osm == osm && osm->sm.p_lock == &osm->lock)
		return true;
	/* We cannot even know where opensm's log is. */
	fprintf(stderr, "%s\n", refusal);
	syslog(LOG_ERR, "%s", refusal);
	return false;
}

static void *plugin_create(osm_opensm_t *osm)
{
	struct plugin *plugin =
		!instance && layout_matches(osm) ? calloc(1, sizeof(*plugin)) : NULL;

	if (!plugin)
		return NULL;
	plugin->osm = osm;
	plugin->stop = eventfd(0, EFD_CLOEXEC);
	if (plugin->stop >= 0 && describe_host(plugin))
		plugin->manager = pm_manager_create(&plugin->host);
	if (!plugin->manager ||
	    !pm_thread_start(&plugin->thread, "osmperf-console", start_and_serve, plugin)) {
		pm_manager_destroy(plugin->manager);
		release(plugin);
		return NULL;
	}
	/* Last, since it cannot be undone. The thread looks only once opensm has bound. */
	plugin->claimed_console = pm_console_claim(osm);
	instance = plugin;
	hook_first_plugin(osm);
	pm_log(plugin->manager, PM_LOG_INFO,
	       "version " PACKAGE_VERSION " replaces the built-in PerfMgr");
	return plugin;
}

/* Runs on opensm's threads, some with its lock held: it only sets flags. */
static void plugin_report(void *data, osm_epi_event_id_t event, void *details)
{
	struct plugin *plugin = data;
	const ib_mad_notice_attr_t *notice = details;

	switch (event) {
	case OSM_EVENT_ID_HEAVY_SWEEP_START:
		silence_builtin(plugin);
		if (sm_state(plugin) != IB_SMINFO_STATE_MASTER || taking_over(plugin)) {
			plugin->subnet_up = false;
			pm_manager_may_not_clear(plugin->manager);
		}
		break;
	case OSM_EVENT_ID_SUBNET_UP:
	case OSM_EVENT_ID_STATE_CHANGE:
		plugin->subnet_up = sm_state(plugin) == IB_SMINFO_STATE_MASTER &&
				    (plugin->subnet_up || event == OSM_EVENT_ID_SUBNET_UP);
		pm_manager_topology_changed(plugin->manager);
		break;
	case OSM_EVENT_ID_TRAP:
		if (notice && ib_notice_is_generic(notice) &&
		    cl_ntoh16(notice->g_or_v.generic.trap_num) == TRAP_LOCAL_CHANGES)
			pm_manager_names_may_change(plugin->manager);
		break;
	default:
		break;
	}
}

__attribute__((visibility("default"))) osm_event_plugin_t osm_event_plugin = {
	.osm_version = OSM_VERSION,
	.create = plugin_create,
	.delete = plugin_delete,
	.report = plugin_report,
};
