/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* opensm, as the host that the manager sees. */
#ifndef PLUGIN_OPENSM_HOST_H
#define PLUGIN_OPENSM_HOST_H

#include "opensm.h"

#include <stdatomic.h>

struct pm_opensm_host {
	struct pm_host host;
	osm_opensm_t *osm;
	char *settings_file, *discovery_program, *dump_directory;
	atomic_bool subnet_up; /* since it last became master */
	atomic_bool in_heavy_sweep;
	atomic_bool rerouting; /* a table has changed, and the subnet is not up yet */
	_Atomic uint64_t routes_ms;
};

/* False if memory is short. Free the host even then. */
bool pm_opensm_host_init(struct pm_opensm_host *opensm, osm_opensm_t *osm);
void pm_opensm_host_free(struct pm_opensm_host *opensm);

uint8_t pm_opensm_sm_state(const osm_opensm_t *osm);

/* False also in a handover, which makes it master while its tables are still frozen. */
bool pm_opensm_is_master(const osm_opensm_t *osm);

#endif
