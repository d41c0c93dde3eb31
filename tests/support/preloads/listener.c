/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A second event plugin, which writes the counter events that it receives to opensm's log. It takes
 * its time over each while the working directory has a file "slow-listener". A file
 * "stuck-listener" holds up the next one until it is removed, and aborts if this plugin or opensm's
 * routing engines are deleted meanwhile. A file "locking-listener" keeps opensm's lock from the
 * start of a heavy sweep until it is removed, as a long routing would.
 */
#include <opensm/osm_config.h>

#include <inttypes.h>
#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define PORT_FORMAT "%s 0x%" PRIx64 " port %u after %lds:"
#define PORT_OF(event) \
	(event)->port_id.node_name, (event)->port_id.node_guid, (event)->port_id.port_num, \
		(long)(event)->time_diff_s
#define N " %" PRIu64

static atomic_bool stuck;
static osm_opensm_t *opensm;

static void wait_while_stuck(osm_log_t *log)
{
	if (access("stuck-listener", F_OK))
		return;

	const void *engines = opensm->routing_engine_list;

	stuck = true;
	osm_log(log, OSM_LOG_INFO, "listener: stuck\n");
	while (!access("stuck-listener", F_OK))
		usleep(10000);
	if (opensm->routing_engine_list != engines || !opensm->default_routing_engine)
		abort();
	stuck = false;
}

static void lock_while_asked(osm_log_t *log)
{
	if (access("locking-listener", F_OK))
		return;
	cl_plock_excl_acquire(&opensm->lock);
	osm_log(log, OSM_LOG_INFO, "listener: locked\n");
	while (!access("locking-listener", F_OK))
		usleep(10000);
	cl_plock_release(&opensm->lock);
}

static void *create(osm_opensm_t *osm)
{
	opensm = osm;
	return &osm->log;
}

static void destroy(void *log)
{
	(void)log;
	if (stuck)
		abort();
}

static void report(void *log, osm_epi_event_id_t id, void *event)
{
	const osm_epi_pe_event_t *errors = event;
	const osm_epi_dc_event_t *data = event;

	if (id == OSM_EVENT_ID_HEAVY_SWEEP_START)
		lock_while_asked(log);
	if (id == OSM_EVENT_ID_PORT_ERRORS)
		wait_while_stuck(log);
	if (id == OSM_EVENT_ID_PORT_ERRORS && !access("slow-listener", F_OK))
		usleep(5000);
	if (id == OSM_EVENT_ID_PORT_ERRORS)
		osm_log(log, OSM_LOG_INFO,
			"listener: errors " PORT_FORMAT N N N N N N N N N N N N N "\n",
			PORT_OF(errors), errors->symbol_err_cnt, errors->link_err_recover,
			errors->link_downed, errors->rcv_err, errors->rcv_rem_phys_err,
			errors->rcv_switch_relay_err, errors->xmit_discards,
			errors->xmit_constraint_err, errors->rcv_constraint_err,
			errors->link_integrity, errors->buffer_overrun, errors->vl15_dropped,
			errors->xmit_wait);
	if (id == OSM_EVENT_ID_PORT_DATA_COUNTERS)
		osm_log(log, OSM_LOG_INFO, "listener: data " PORT_FORMAT N N N N N N N N "\n",
			PORT_OF(data), data->xmit_data, data->rcv_data, data->xmit_pkts,
			data->rcv_pkts, data->unicast_xmit_pkts, data->unicast_rcv_pkts,
			data->multicast_xmit_pkts, data->multicast_rcv_pkts);
}

__attribute__((visibility("default")))
osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
