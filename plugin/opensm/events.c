/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "opensm.h"

void pm_events_publish(osm_opensm_t *osm, const struct pm_port_growth *reading)
{
	const uint64_t *growth = reading->growth;
	osm_epi_port_id_t id = { .node_guid = reading->guid, .port_num = reading->number };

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
}
