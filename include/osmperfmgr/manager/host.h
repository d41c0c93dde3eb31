/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the manager needs from the program that it runs in. Any of our threads may call it. */
#ifndef OSMPERFMGR_MANAGER_HOST_H
#define OSMPERFMGR_MANAGER_HOST_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/db/status.h"
#include "osmperfmgr/ib/route_tables.h"
#include "osmperfmgr/ib/topology.h"

/* What a port has counted since its last reading, for the host's other plugins. */
struct pm_port_growth {
	uint64_t guid;
	pm_set counters; /* those that were read */
	uint64_t growth[PM_LEGACY_COUNTERS];
	uint32_t interval_s;
	uint8_t number;
	char name[65]; /* all that opensm's events carry */
};

enum pm_log_level { PM_LOG_ERROR, PM_LOG_INFO };

enum pm_topology_source {
	PM_TOPOLOGY_NONE, /* none at the moment: keep the last topology */
	PM_TOPOLOGY_HOST, /* copy_topology() */
	PM_TOPOLOGY_DISCOVERY,
};

struct pm_host_state {
	enum pm_topology_source source;
	/*
	 * Whether "hardware_clears master" allows clears now. When this turns true the manager
	 * reads inherit_state_file, and when it turns false it saves.
	 */
	bool may_clear;
	bool port_down; /* the SM has found its own link down */
	/* With PM_TOPOLOGY_HOST: LIDs may move until pm_manager_topology_changed() is called. */
	bool assigning_lids;
	/* With PM_TOPOLOGY_HOST: when the routes last changed, and if they are changing now. */
	uint64_t routes_ms;
	bool rerouting;
	enum pm_role role; /* only shown in the status */
	uint64_t m_key;	   /* used unless the settings have one */
};

struct pm_host {
	void *context;
	uint64_t port_guid;
	const char *settings_file;
	bool settings_required; /* it was named, so its absence is an error */
	const char *cache_directory;
	const char *dump_directory;
	const char *discovery_program;

	/*
	 * There is no SM in this process. So no failover ever comes, and inherit_state_file is read
	 * at each enable; and "device" chose port_guid, so it stays as it was at the start.
	 */
	bool standalone;

	/* Overrides the defaults with the host's own values, such as opensm.conf's. */
	void (*settings)(void *context, struct pm_config *config);

	void (*log)(void *context, enum pm_log_level level, const char *line);

	/* Never blocks. It is asked at least once a second while the manager is enabled. */
	struct pm_host_state (*state)(void *context);

	/* False if the host's lock stayed busy. Raises *hold_us to the longest time it held it. */
	bool (*copy_topology)(void *context, struct pm_topology *topology, uint64_t *hold_us);

	/* Likewise, adds the next tables to the slice. Only for a state that has routes_ms. */
	bool (*copy_routes)(void *context, struct pm_route_slice *slice, uint64_t *hold_us);
	/* Applies the node name map to what a discovery found. */
	pm_rename_fn *rename_node;

	/*
	 * NULL if the host has a map of its own. Reads node_name_map_name, and is true if the names
	 * have changed. With "all_or_none", a complaint leaves them as they were.
	 */
	bool (*read_names)(void *context, const char *path, bool all_or_none,
			   pm_complaint_fn *complain, void *complaint_context);

	/* Whether other plugins are loaded, and how a reading reaches them. Both may be NULL. */
	bool (*has_listeners)(void *context);
	void (*publish)(void *context, const struct pm_port_growth *reading);
};

static inline const char *pm_host_name(const struct pm_host *host)
{
	return host->standalone ? "osmperfd" : "opensm";
}

#endif
