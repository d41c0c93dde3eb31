/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The entry points that opensm calls. */
#include "host.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <syslog.h>
#include <unistd.h>

#include "gate.h"
#include "osmperfmgr/os/system.h"

#define STARTUP_POLL_MS 2
#define CONSOLE_EXIT_MS 400
#define TRAP_LOCAL_CHANGES 144

struct plugin {
	struct pm_opensm_host opensm;
	struct pm_manager *manager;
	char *_Atomic claimed_console;
	pthread_t thread;
	int stop; /* an eventfd */
	atomic_bool builtin_disabled;
};

/* There is one manager per process. */
static struct plugin *instance;

/* The first plugin in opensm's list, if that is not ours, with our delete() in front of its own. */
static osm_event_plugin_t first_plugin;
static void (*first_plugins_delete)(void *data);

/* Likewise for the routing engine that opensm frees first. */
static void (*first_engines_destroy)(void *context);

static void release(struct plugin *plugin)
{
	if (plugin->stop >= 0)
		close(plugin->stop);
	free(plugin->claimed_console);
	pm_opensm_host_free(&plugin->opensm);
	free(plugin);
}

/*
 * Runs before opensm frees anything that we use. A thread that is stuck on a disk is left with its
 * memory, outside the gate. The library stays mapped: -z nodelete.
 */
static void plugin_delete(void *data)
{
	struct plugin *plugin = instance;

	(void)data;
	instance = NULL;
	if (!plugin)
		return;
	pm_manager_close(plugin->manager);
	eventfd_write(plugin->stop, 1);
	/*
	 * A console command or another plugin's report() may take long, and stock opensm waits for
	 * those too. No new one begins, since osm_exit_flag is set. Our deadlines start afterwards.
	 */
	pm_gate_wait();

	struct timespec deadline = pm_timespec((pm_now().wall_ms + CONSOLE_EXIT_MS) * 1000);

	if (pthread_timedjoin_np(plugin->thread, NULL, &deadline))
		pm_manager_abandon(plugin->manager);
	else if (pm_manager_destroy(plugin->manager))
		release(plugin);
	pm_gate_close();
}

static void delete_before_engine(void *context)
{
	plugin_delete(NULL);
	if (first_engines_destroy)
		first_engines_destroy(context);
}

/*
 * opensm frees its routing engines before its plugins, and both path_sl() and the console's
 * "status" use them. It frees the default engine last. None exists yet in create().
 */
static void hook_first_engine(osm_opensm_t *osm)
{
	struct osm_routing_engine *first = osm->routing_engine_list;

	if (first && first == osm->default_routing_engine)
		first = first->next;
	if (!first)
		first = osm->default_routing_engine;
	if (!first || osm_exit_flag)
		return;
	first_engines_destroy = first->destroy;
	first->destroy = delete_before_engine;
}

/* Both managers would clear counters under each other. */
static void disable_builtin(struct plugin *plugin)
{
	if (!atomic_exchange(&plugin->builtin_disabled, true))
		pm_builtin_disable(plugin->opensm.osm);
}

/* False while opensm is still starting. We must poll: an inactive SM sends no event. */
static bool attach(struct plugin *plugin)
{
	if (!pm_gate_enter())
		return false;

	bool bound = pm_opensm_is_bound(plugin->opensm.osm);

	if (bound) {
		hook_first_engine(plugin->opensm.osm);
		disable_builtin(plugin);
	}
	pm_gate_leave();
	return bound;
}

static void *start_and_serve(void *argument)
{
	struct plugin *plugin = argument;

	while (!attach(plugin))
		if (poll(&(struct pollfd){ plugin->stop, POLLIN, 0 }, 1, STARTUP_POLL_MS) > 0)
			return NULL;
	pm_manager_start(plugin->manager);
	if (plugin->claimed_console)
		pm_console_serve(plugin->opensm.osm, plugin->manager, plugin->stop);
	return NULL;
}

static void delete_before_plugin(void *data)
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
	first_plugin.delete = delete_before_plugin;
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
	plugin->stop = eventfd(0, EFD_CLOEXEC);
	if (plugin->stop >= 0 && pm_opensm_host_init(&plugin->opensm, osm))
		plugin->manager = pm_manager_create(&plugin->opensm.host);
	if (!plugin->manager ||
	    !pm_thread_start(&plugin->thread, "osmperf-console", start_and_serve, plugin)) {
		pm_manager_destroy(plugin->manager);
		release(plugin);
		return NULL;
	}
	/* Last, since it cannot be undone. The thread reads it only once opensm has bound. */
	plugin->claimed_console = pm_console_claim(osm);
	instance = plugin;
	hook_first_plugin(osm);
	pm_log(plugin->manager, PM_LOG_INFO,
	       "version " PACKAGE_VERSION " replaces the built-in PerfMgr");
	return plugin;
}

/* opensm tells of no change at its first routing. The time is a version too, so it must differ. */
static void date_routes(struct pm_opensm_host *opensm)
{
	uint64_t now_ms = (uint64_t)pm_now().wall_ms;

	if (opensm->rerouting || !opensm->subnet_up)
		opensm->routes_ms = now_ms + (now_ms == opensm->routes_ms);
	opensm->rerouting = false;
}

/* Runs on opensm's threads, some with its lock held: it only sets flags. */
static void plugin_report(void *data, osm_epi_event_id_t event, void *details)
{
	struct plugin *plugin = data;
	struct pm_opensm_host *opensm = &plugin->opensm;
	const ib_mad_notice_attr_t *notice = details;

	switch (event) {
	case OSM_EVENT_ID_HEAVY_SWEEP_START:
		disable_builtin(plugin);
		opensm->in_heavy_sweep = true;
		if (!pm_opensm_is_master(opensm->osm)) {
			opensm->subnet_up = false;
			pm_manager_may_not_clear(plugin->manager);
		}
		break;
	case OSM_EVENT_ID_LFT_CHANGE:
		opensm->rerouting = true;
		break;
	case OSM_EVENT_ID_SUBNET_UP:
	case OSM_EVENT_ID_STATE_CHANGE:
		if (event == OSM_EVENT_ID_SUBNET_UP)
			date_routes(opensm);
		opensm->subnet_up = pm_opensm_sm_state(opensm->osm) == IB_SMINFO_STATE_MASTER &&
				    (opensm->subnet_up || event == OSM_EVENT_ID_SUBNET_UP);
		pm_manager_topology_changed(plugin->manager);
		/* Cleared after topology_changed is set, so LIDs are never trusted in between. */
		if (event == OSM_EVENT_ID_SUBNET_UP)
			opensm->in_heavy_sweep = false;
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
