/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "host.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "gate.h"
#include "osmperfmgr/os/files.h"
#include "osmperfmgr/util/text.h"

uint8_t pm_opensm_sm_state(const osm_opensm_t *osm)
{
	return __atomic_load_n(&osm->subn.sm_state, __ATOMIC_RELAXED);
}

bool pm_opensm_is_master(const osm_opensm_t *osm)
{
	return pm_opensm_sm_state(osm) == IB_SMINFO_STATE_MASTER &&
	       !__atomic_load_n(&osm->subn.coming_out_of_standby, __ATOMIC_RELAXED);
}

/* Enters the gate. NULL if opensm is gone, as for a thread that a dead disk held up. */
static osm_opensm_t *enter(void *context)
{
	return pm_gate_enter() ? ((struct pm_opensm_host *)context)->osm : NULL;
}

static void host_settings(void *context, struct pm_config *config)
{
	const osm_opensm_t *osm = enter(context);

	if (!osm)
		return;
	pm_builtin_settings(osm, config);
	pm_gate_leave();
}

static void host_log(void *context, enum pm_log_level level, const char *line)
{
	osm_opensm_t *osm = enter(context);

	if (!osm)
		return;
	/* opensm formats into a fixed buffer, unchecked. */
	osm_log(&osm->log, level == PM_LOG_ERROR ? OSM_LOG_ERROR : OSM_LOG_INFO, "%.2000s\n", line);
	pm_gate_leave();
}

/* opensm's tables are whole only on a master that has brought the subnet up. */
static struct pm_host_state host_state(void *context)
{
	const struct pm_opensm_host *opensm = context;
	struct pm_host_state state = { .source = PM_TOPOLOGY_NONE, .role = PM_ROLE_STARTING };
	const osm_opensm_t *osm = enter(context);

	if (!osm)
		return state;
	if (opensm->subnet_up && pm_opensm_is_master(osm))
		state = (struct pm_host_state){ .source = PM_TOPOLOGY_HOST,
						.may_clear = true,
						.assigning_lids = opensm->in_heavy_sweep,
						.rerouting = opensm->rerouting,
						.routes_ms = opensm->routes_ms,
						.role = PM_ROLE_MASTER };
	else if (pm_opensm_sm_state(osm) == IB_SMINFO_STATE_STANDBY)
		state = (struct pm_host_state){ .source = PM_TOPOLOGY_DISCOVERY,
						.role = PM_ROLE_STANDBY };
	else if (pm_opensm_sm_state(osm) == IB_SMINFO_STATE_NOTACTIVE)
		state = (struct pm_host_state){ .source = PM_TOPOLOGY_DISCOVERY,
						.role = PM_ROLE_INACTIVE };
	state.port_down = !__atomic_load_n(&osm->subn.last_sm_port_state, __ATOMIC_RELAXED);
	/* opensm reads it again on SIGHUP. */
	state.m_key = cl_ntoh64(__atomic_load_n(&osm->subn.opt.m_key, __ATOMIC_RELAXED));
	pm_gate_leave();
	return state;
}

static bool host_copy_topology(void *context, struct pm_topology *topology, uint64_t *hold_us)
{
	osm_opensm_t *osm = enter(context);

	if (!osm)
		return false;

	bool done = pm_tables_copy(osm, topology, hold_us);

	pm_gate_leave();
	return done;
}

static bool host_copy_routes(void *context, struct pm_route_slice *slice, uint64_t *hold_us)
{
	osm_opensm_t *osm = enter(context);

	if (!osm)
		return false;

	bool done = pm_tables_copy_routes(osm, slice, hold_us);

	pm_gate_leave();
	return done;
}

static char *host_rename_node(void *context, uint64_t guid, const char *description)
{
	char copy[IB_NODE_DESCRIPTION_SIZE + 1];
	const osm_opensm_t *osm = enter(context);

	if (!osm)
		return strdup(description);
	/* remap_node_name() blanks unprintable bytes in place, so give it a copy. */
	snprintf(copy, sizeof(copy), "%s", description);

	char *name = remap_node_name(osm->node_name_map, guid, copy);

	pm_gate_leave();
	return name;
}

static bool host_has_listeners(void *context)
{
	const osm_opensm_t *osm = enter(context);

	if (!osm)
		return false;

	bool others = cl_qlist_count(&osm->plugin_list) > 1;

	pm_gate_leave();
	return others;
}

/* Sends other plugins the two events that the built-in PerfMgr would. */
static void host_publish(void *context, const struct pm_port_growth *reading)
{
	osm_opensm_t *osm = enter(context);
	const uint64_t *growth = reading->growth;
	osm_epi_port_id_t id = { .node_guid = reading->guid, .port_num = reading->number };

	if (!osm)
		return;
	snprintf(id.node_name, sizeof(id.node_name), "%s", reading->name);
	if (reading->counters & PM_ERROR_SET & PM_STANDARD_SET)
		osm_opensm_report_event(osm, OSM_EVENT_ID_PORT_ERRORS,
					&(osm_epi_pe_event_t){
						.port_id = id,
						.symbol_err_cnt = growth[PM_SYMBOL_ERR],
						.link_err_recover = growth[PM_LINK_RECOVER],
						.link_downed = growth[PM_LINK_DOWNED],
						.rcv_err = growth[PM_RCV_ERR],
						.rcv_rem_phys_err = growth[PM_RCV_REMOTE_ERR],
						.rcv_switch_relay_err = growth[PM_RCV_RELAY_ERR],
						.xmit_discards = growth[PM_XMIT_DISCARDS],
						.xmit_constraint_err = growth[PM_XMIT_CONSTRAINT],
						.rcv_constraint_err = growth[PM_RCV_CONSTRAINT],
						.link_integrity = growth[PM_LINK_INTEGRITY],
						.buffer_overrun = growth[PM_BUFFER_OVERRUN],
						.vl15_dropped = growth[PM_VL15_DROPPED],
						.xmit_wait = growth[PM_XMIT_WAIT],
						.time_diff_s = reading->interval_s,
					});
	if (reading->counters & PM_DATA_SET)
		osm_opensm_report_event(osm, OSM_EVENT_ID_PORT_DATA_COUNTERS,
					&(osm_epi_dc_event_t){
						.port_id = id,
						.xmit_data = growth[PM_XMIT_DATA],
						.rcv_data = growth[PM_RCV_DATA],
						.xmit_pkts = growth[PM_XMIT_PKTS],
						.rcv_pkts = growth[PM_RCV_PKTS],
						.unicast_xmit_pkts = growth[PM_UNICAST_XMIT],
						.unicast_rcv_pkts = growth[PM_UNICAST_RCV],
						.multicast_xmit_pkts = growth[PM_MULTICAST_XMIT],
						.multicast_rcv_pkts = growth[PM_MULTICAST_RCV],
						.time_diff_s = reading->interval_s,
					});
	pm_gate_leave();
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

bool pm_opensm_host_init(struct pm_opensm_host *opensm, osm_opensm_t *osm)
{
	const osm_subn_opt_t *options = &osm->subn.opt;
	const char *cache = getenv("OSM_CACHE_DIR");
	const char *opensm_conf =
		options->config_file ? options->config_file : OSM_DEFAULT_CONFIG_FILE;
	char *named = named_settings_file(options->event_plugin_options);
	static const char anchor;
	Dl_info library;

	opensm->osm = osm;
	opensm->settings_file = named ? named : beside(opensm_conf, "osmperfmgr.conf");
	if (dladdr(&anchor, &library))
		opensm->discovery_program = pm_path_from(library.dli_fname, PM_DISCOVERY_PROGRAM);
	opensm->dump_directory =
		strdup(options->dump_files_dir ? options->dump_files_dir : OSM_DEFAULT_TMP_DIR);
	opensm->host = (struct pm_host){
		.context = opensm,
		.port_guid = cl_ntoh64(osm->subn.sm_port_guid),
		.settings_file = opensm->settings_file,
		.settings_required = named,
		.cache_directory = cache && *cache ? cache : OSM_DEFAULT_CACHE_DIR,
		.dump_directory = opensm->dump_directory,
		.discovery_program = opensm->discovery_program,
		.settings = host_settings,
		.log = host_log,
		.state = host_state,
		.copy_topology = host_copy_topology,
		.copy_routes = host_copy_routes,
		.rename_node = host_rename_node,
		.has_listeners = host_has_listeners,
		.publish = host_publish,
	};
	return opensm->settings_file && opensm->discovery_program && opensm->dump_directory;
}

void pm_opensm_host_free(struct pm_opensm_host *opensm)
{
	free(opensm->settings_file);
	free(opensm->discovery_program);
	free(opensm->dump_directory);
}
