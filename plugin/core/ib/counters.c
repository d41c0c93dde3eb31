/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/counters.h"

/*
 * Relay errors, VL15 drops and QP1 drops have no default alert: healthy fabrics produce them, from
 * multicast and from bursts of management traffic.
 */
/* clang-format off */
const struct pm_counter pm_counters[PM_COUNTERS] = {
	/* name, label, iba, metric,
	 * log code, narrow at, bits, select bit, wide at, needs, unit, alert at */
	{ "symbol_err_cnt", NULL, "SymbolErrorCounter", "symbol_error",
	  0x5431, 32, 16, 0, 72, 0, PM_UNIT_EVENTS, 100 },
	{ "link_err_recover", NULL, "LinkErrorRecoveryCounter", "link_error_recovery",
	  0x5432, 48, 8, 1, 80, 0, PM_UNIT_EVENTS, 10 },
	{ "link_downed", NULL, "LinkDownedCounter", "link_downed",
	  0x5433, 56, 8, 2, 88, 0, PM_UNIT_EVENTS, 5 },
	{ "rcv_err", NULL, "PortRcvErrors", "receive_errors",
	  0x5434, 64, 16, 3, 96, 0, PM_UNIT_EVENTS, 50 },
	{ "rcv_rem_phys_err", NULL, "PortRcvRemotePhysicalErrors", "receive_remote_physical_errors",
	  0x5435, 80, 16, 4, 104, 0, PM_UNIT_EVENTS, 100 },
	{ "rcv_switch_relay_err", NULL, "PortRcvSwitchRelayErrors", "receive_switch_relay_errors",
	  0x5436, 96, 16, 5, 112, 0, PM_UNIT_EVENTS, 0 },
	{ "xmit_discards", NULL, "PortXmitDiscards", "transmit_discards",
	  0x5437, 112, 16, 6, 120, 0, PM_UNIT_EVENTS, 1000 },
	{ "xmit_constraint_err", NULL, "PortXmitConstraintErrors", "transmit_constraint_errors",
	  0x5438, 128, 8, 7, 128, 0, PM_UNIT_EVENTS, 100 },
	{ "rcv_constraint_err", NULL, "PortRcvConstraintErrors", "receive_constraint_errors",
	  0x5439, 136, 8, 8, 136, 0, PM_UNIT_EVENTS, 100 },
	{ "link_int_err", "link_integrity_err", "LocalLinkIntegrityErrors", "local_link_integrity_errors",
	  0x543a, 152, 4, 9, 144, 0, PM_UNIT_EVENTS, 5 },
	{ "buf_overrun_err", NULL, "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors",
	  0x543b, 156, 4, 10, 152, 0, PM_UNIT_EVENTS, 5 },
	{ "vl15_dropped", NULL, "VL15Dropped", "vl15_dropped",
	  0x543c, 176, 16, 11, 160, 0, PM_UNIT_EVENTS, 0 },
	{ "xmit_wait", NULL, "XmitWait", "transmit_wait",
	  0x543d, 320, 32, 16, 168, PM_CAP_XMIT_WAIT, PM_UNIT_TICKS, 0 },
	{ "xmit_data", NULL, "PortXmitData", "transmit_data_bytes",
	  0, 192, 32, 12, 8, 0, PM_UNIT_WORDS, 0 },
	{ "rcv_data", NULL, "PortRcvData", "receive_data_bytes",
	  0, 224, 32, 13, 16, 0, PM_UNIT_WORDS, 0 },
	{ "xmit_pkts", NULL, "PortXmitPkts", "transmit_packets",
	  0, 256, 32, 14, 24, 0, PM_UNIT_PACKETS, 0 },
	{ "rcv_pkts", NULL, "PortRcvPkts", "receive_packets",
	  0, 288, 32, 15, 32, 0, PM_UNIT_PACKETS, 0 },
	{ "unicast_xmit_pkts", NULL, "PortUnicastXmitPkts", "unicast_transmit_packets",
	  0, 0, 0, 0, 40, PM_CAP_UNICAST, PM_UNIT_PACKETS, 0 },
	{ "unicast_rcv_pkts", NULL, "PortUnicastRcvPkts", "unicast_receive_packets",
	  0, 0, 0, 0, 48, PM_CAP_UNICAST, PM_UNIT_PACKETS, 0 },
	{ "multicast_xmit_pkts", NULL, "PortMulticastXmitPkts", "multicast_transmit_packets",
	  0, 0, 0, 0, 56, PM_CAP_UNICAST, PM_UNIT_PACKETS, 0 },
	{ "multicast_rcv_pkts", NULL, "PortMulticastRcvPkts", "multicast_receive_packets",
	  0, 0, 0, 0, 64, PM_CAP_UNICAST, PM_UNIT_PACKETS, 0 },
	{ "qp1_dropped", NULL, "QP1Dropped", "qp1_dropped",
	  0, 160, 16, 17, 176, PM_CAP_QP1_DROPPED, PM_UNIT_EVENTS, 0 },
};
/* clang-format on */

const struct pm_detail pm_details[PM_DETAILS] = {
	{ "rcv_local_physical_err", PM_DETAIL_RCV, 4 },
	{ "rcv_malformed_err", PM_DETAIL_RCV, 6 },
	{ "rcv_buffer_overrun_err", PM_DETAIL_RCV, 8 },
	{ "rcv_dlid_mapping_err", PM_DETAIL_RCV, 10 },
	{ "rcv_vl_mapping_err", PM_DETAIL_RCV, 12 },
	{ "rcv_looping_err", PM_DETAIL_RCV, 14 },
	{ "xmit_inactive_discards", PM_DETAIL_XMIT, 4 },
	{ "xmit_neighbor_mtu_discards", PM_DETAIL_XMIT, 6 },
	{ "xmit_lifetime_discards", PM_DETAIL_XMIT, 8 },
	{ "xmit_hoq_discards", PM_DETAIL_XMIT, 10 },
};

uint32_t pm_counters_offered(uint32_t capabilities)
{
	uint32_t offered = 0;

	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		if (!(pm_counters[id].needs & ~capabilities))
			offered |= PM_BIT(id);
	return offered;
}
