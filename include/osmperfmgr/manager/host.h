/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the manager needs from opensm. Each function may be called from any of our threads. */
#ifndef OSMPERFMGR_MANAGER_HOST_H
#define OSMPERFMGR_MANAGER_HOST_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/db/status.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/ib/topology.h"

enum pm_log_level { PM_LOG_ERROR, PM_LOG_INFO };

struct pm_host {
	void *context;
	uint64_t port_guid;
	uint64_t m_key;
	const char *settings_file;
	bool settings_required; /* it was named, so its absence is an error */
	const char *cache_directory;
	const char *dump_directory;
	const char *discovery_program;

	/* Lays opensm.conf's values over the defaults. */
	void (*settings)(void *context, struct pm_config *config);

	void (*log)(void *context, enum pm_log_level level, const char *line);

	/* Never blocks. A master is PM_ROLE_STARTING until it has brought the subnet up. */
	enum pm_role (*role)(void *context);

	/* For a master. False if opensm's lock stayed busy. Raises *hold_us to its longest hold. */
	bool (*copy_topology)(void *context, struct pm_topology *topology, uint64_t *hold_us);

	/* Applies the node name map to what a discovery found. */
	pm_rename_fn *rename_node;

	/* Whether other plugins are loaded, and how a reading reaches them. */
	bool (*has_listeners)(void *context);
	void (*publish)(void *context, const struct pm_reading *reading);
};

#endif
