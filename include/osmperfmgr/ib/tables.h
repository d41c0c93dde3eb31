/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What we read from a port: one table of attributes, and one of counters. A new counter is a row,
 * and a new attribute is a row and its counters. Rows are numbered by their order and those numbers
 * are in state files, so new ones go at the end. counters.h explains the columns.
 */
#ifndef OSMPERFMGR_IB_TABLES_H
#define OSMPERFMGR_IB_TABLES_H

/* clang-format off */

/* ROW(name, attribute id, further fields of struct pm_attribute) */
#define PM_ATTRIBUTE_TABLE(ROW) \
	ROW(PM_PORT_COUNTERS, 0x12, .every = 1, .clear = PM_CLEAR_SELECTED) \
	ROW(PM_PORT_COUNTERS_EXTENDED, 0x1d, .every = 1, .needs = PM_CAP_WIDE_DATA) \
	ROW(PM_RCV_ERROR_DETAILS, 0x15, .trigger = PM_BIT(PM_RCV_ERR) | PM_BIT(PM_RCV_RELAY_ERR)) \
	ROW(PM_XMIT_DISCARD_DETAILS, 0x16, .trigger = PM_BIT(PM_XMIT_DISCARDS)) \
	ROW(PM_EXTENDED_SPEEDS_COUNTERS, 0x1f, .needs = PM_CAP_FEC, .clear = PM_CLEAR_ALL, \
	    .trigger = PM_BIT(PM_SYMBOL_ERR) | PM_BIT(PM_LINK_RECOVER) | PM_BIT(PM_RCV_ERR)) \
	/* New attributes go here. */

/* The bit offsets of PortCounters' CounterSelect and CounterSelect2 bits. */
#define PM_SELECT(bit) .select_at = (31 - (bit))
#define PM_SELECT2(bit) .select_at = (151 - (bit))

/*
 * ROW(argument, id, class, attribute, bit offset, bits, capabilities that it needs,
 *     name, metric, further fields of struct pm_counter)
 */
#define PM_COUNTER_TABLE(ROW, x) \
	ROW(x, PM_SYMBOL_ERR, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 32, 16, 0, \
	    "symbol_err_cnt", "symbol_error", \
	    PM_SELECT(0), .wide_at = 72, .iba = "SymbolErrorCounter", .log_code = 0x5431) \
	ROW(x, PM_LINK_RECOVER, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 48, 8, 0, \
	    "link_err_recover", "link_error_recovery", \
	    PM_SELECT(1), .wide_at = 80, .iba = "LinkErrorRecoveryCounter", .log_code = 0x5432) \
	ROW(x, PM_LINK_DOWNED, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 56, 8, 0, \
	    "link_downed", "link_downed", \
	    PM_SELECT(2), .wide_at = 88, .iba = "LinkDownedCounter", .log_code = 0x5433) \
	ROW(x, PM_RCV_ERR, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 64, 16, 0, \
	    "rcv_err", "receive_errors", \
	    PM_SELECT(3), .wide_at = 96, .iba = "PortRcvErrors", .log_code = 0x5434) \
	ROW(x, PM_RCV_REMOTE_ERR, PM_OTHER_ERROR, PM_PORT_COUNTERS, 80, 16, 0, \
	    "rcv_rem_phys_err", "receive_remote_physical_errors", \
	    PM_SELECT(4), .wide_at = 104, .iba = "PortRcvRemotePhysicalErrors", .log_code = 0x5435) \
	ROW(x, PM_RCV_RELAY_ERR, PM_OTHER_ERROR, PM_PORT_COUNTERS, 96, 16, 0, \
	    "rcv_switch_relay_err", "receive_switch_relay_errors", \
	    PM_SELECT(5), .wide_at = 112, .iba = "PortRcvSwitchRelayErrors", .log_code = 0x5436) \
	ROW(x, PM_XMIT_DISCARDS, PM_OTHER_ERROR, PM_PORT_COUNTERS, 112, 16, 0, \
	    "xmit_discards", "transmit_discards", \
	    PM_SELECT(6), .wide_at = 120, .iba = "PortXmitDiscards", .log_code = 0x5437) \
	ROW(x, PM_XMIT_CONSTRAINT, PM_OTHER_ERROR, PM_PORT_COUNTERS, 128, 8, 0, \
	    "xmit_constraint_err", "transmit_constraint_errors", \
	    PM_SELECT(7), .wide_at = 128, .iba = "PortXmitConstraintErrors", .log_code = 0x5438) \
	ROW(x, PM_RCV_CONSTRAINT, PM_OTHER_ERROR, PM_PORT_COUNTERS, 136, 8, 0, \
	    "rcv_constraint_err", "receive_constraint_errors", \
	    PM_SELECT(8), .wide_at = 136, .iba = "PortRcvConstraintErrors", .log_code = 0x5439) \
	ROW(x, PM_LINK_INTEGRITY, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 152, 4, 0, \
	    "link_int_err", "local_link_integrity_errors", .label = "link_integrity_err", \
	    PM_SELECT(9), .wide_at = 144, .iba = "LocalLinkIntegrityErrors", .log_code = 0x543a) \
	ROW(x, PM_BUFFER_OVERRUN, PM_PHYSICAL_ERROR, PM_PORT_COUNTERS, 156, 4, 0, \
	    "buf_overrun_err", "excessive_buffer_overrun_errors", \
	    PM_SELECT(10), .wide_at = 152, .iba = "ExcessiveBufferOverrunErrors", .log_code = 0x543b) \
	ROW(x, PM_VL15_DROPPED, PM_OTHER_ERROR, PM_PORT_COUNTERS, 176, 16, 0, \
	    "vl15_dropped", "vl15_dropped", \
	    PM_SELECT(11), .wide_at = 160, .iba = "VL15Dropped", .log_code = 0x543c) \
	ROW(x, PM_XMIT_WAIT, PM_TRAFFIC, PM_PORT_COUNTERS, 320, 32, PM_CAP_XMIT_WAIT, \
	    "xmit_wait", "transmit_wait", .unit = PM_UNIT_TICKS, \
	    PM_SELECT2(0), .wide_at = 168, .iba = "XmitWait", .log_code = 0x543d) \
	ROW(x, PM_XMIT_DATA, PM_TRAFFIC, PM_PORT_COUNTERS, 192, 32, 0, \
	    "xmit_data", "transmit_data_bytes", .unit = PM_UNIT_WORDS, \
	    PM_SELECT(12), .wide_at = 8, .iba = "PortXmitData") \
	ROW(x, PM_RCV_DATA, PM_TRAFFIC, PM_PORT_COUNTERS, 224, 32, 0, \
	    "rcv_data", "receive_data_bytes", .unit = PM_UNIT_WORDS, \
	    PM_SELECT(13), .wide_at = 16, .iba = "PortRcvData") \
	ROW(x, PM_XMIT_PKTS, PM_TRAFFIC, PM_PORT_COUNTERS, 256, 32, 0, \
	    "xmit_pkts", "transmit_packets", .unit = PM_UNIT_PACKETS, \
	    PM_SELECT(14), .wide_at = 24, .iba = "PortXmitPkts") \
	ROW(x, PM_RCV_PKTS, PM_TRAFFIC, PM_PORT_COUNTERS, 288, 32, 0, \
	    "rcv_pkts", "receive_packets", .unit = PM_UNIT_PACKETS, \
	    PM_SELECT(15), .wide_at = 32, .iba = "PortRcvPkts") \
	ROW(x, PM_UNICAST_XMIT, PM_TRAFFIC, PM_PORT_COUNTERS_EXTENDED, 320, 64, PM_CAP_UNICAST, \
	    "unicast_xmit_pkts", "unicast_transmit_packets", .unit = PM_UNIT_PACKETS) \
	ROW(x, PM_UNICAST_RCV, PM_TRAFFIC, PM_PORT_COUNTERS_EXTENDED, 384, 64, PM_CAP_UNICAST, \
	    "unicast_rcv_pkts", "unicast_receive_packets", .unit = PM_UNIT_PACKETS) \
	ROW(x, PM_MULTICAST_XMIT, PM_TRAFFIC, PM_PORT_COUNTERS_EXTENDED, 448, 64, PM_CAP_UNICAST, \
	    "multicast_xmit_pkts", "multicast_transmit_packets", .unit = PM_UNIT_PACKETS) \
	ROW(x, PM_MULTICAST_RCV, PM_TRAFFIC, PM_PORT_COUNTERS_EXTENDED, 512, 64, PM_CAP_UNICAST, \
	    "multicast_rcv_pkts", "multicast_receive_packets", .unit = PM_UNIT_PACKETS) \
	ROW(x, PM_QP1_DROPPED, PM_OTHER_ERROR, PM_PORT_COUNTERS, 160, 16, PM_CAP_QP1_DROPPED, \
	    "qp1_dropped", "qp1_dropped", PM_SELECT2(1), .wide_at = 176, .iba = "QP1Dropped") \
	ROW(x, PM_RCV_LOCAL_PHYSICAL, PM_DETAIL, PM_RCV_ERROR_DETAILS, 32, 16, 0, \
	    "rcv_local_physical_err", "local_physical_errors") \
	ROW(x, PM_RCV_MALFORMED, PM_DETAIL, PM_RCV_ERROR_DETAILS, 48, 16, 0, \
	    "rcv_malformed_err", "malformed_packet_errors") \
	ROW(x, PM_RCV_BUFFER_OVERRUN, PM_DETAIL, PM_RCV_ERROR_DETAILS, 64, 16, 0, \
	    "rcv_buffer_overrun_err", "buffer_overrun_errors") \
	/* "dli" is how existing dashboards spell it. */ \
	ROW(x, PM_RCV_DLID_MAPPING, PM_DETAIL, PM_RCV_ERROR_DETAILS, 80, 16, 0, \
	    "rcv_dlid_mapping_err", "dli_mapping_errors") \
	ROW(x, PM_RCV_VL_MAPPING, PM_DETAIL, PM_RCV_ERROR_DETAILS, 96, 16, 0, \
	    "rcv_vl_mapping_err", "vl_mapping_errors") \
	ROW(x, PM_RCV_LOOPING, PM_DETAIL, PM_RCV_ERROR_DETAILS, 112, 16, 0, \
	    "rcv_looping_err", "looping_errors") \
	ROW(x, PM_XMIT_INACTIVE, PM_DETAIL, PM_XMIT_DISCARD_DETAILS, 32, 16, 0, \
	    "xmit_inactive_discards", "inactive_discards") \
	ROW(x, PM_XMIT_NEIGHBOR_MTU, PM_DETAIL, PM_XMIT_DISCARD_DETAILS, 48, 16, 0, \
	    "xmit_neighbor_mtu_discards", "neighbor_mtu_discards") \
	ROW(x, PM_XMIT_LIFETIME, PM_DETAIL, PM_XMIT_DISCARD_DETAILS, 64, 16, 0, \
	    "xmit_lifetime_discards", "lifetime_discards") \
	ROW(x, PM_XMIT_HEAD_OF_QUEUE, PM_DETAIL, PM_XMIT_DISCARD_DETAILS, 80, 16, 0, \
	    "xmit_hoq_discards", "head_of_queue_discards") \
	/* These are the places under RS-FEC. pma.c knows the other layout. */ \
	ROW(x, PM_FEC_CORRECTED, PM_DIAGNOSTIC, PM_EXTENDED_SPEEDS_COUNTERS, 1120, 32, PM_CAP_FEC, \
	    "fec_corrected_blocks", "fec_corrected_blocks", .select_at = 64) \
	ROW(x, PM_FEC_UNCORRECTABLE, PM_DIAGNOSTIC, PM_EXTENDED_SPEEDS_COUNTERS, 1152, 32, PM_CAP_FEC, \
	    "fec_uncorrectable_blocks", "fec_uncorrectable_blocks", .select_at = 64) \
	ROW(x, PM_FEC_SYMBOLS, PM_DIAGNOSTIC, PM_EXTENDED_SPEEDS_COUNTERS, 1184, 32, PM_CAP_FEC, \
	    "fec_corrected_symbols", "fec_corrected_symbols", .select_at = 64) \
	/* New counters go here. */

/* clang-format on */

#endif
