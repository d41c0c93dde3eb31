/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/config/alert_kinds.h"

#include <string.h>

#define ON_GROWTH(text, id, threshold) \
	{ \
		.name = (text), .counts = true, .counter = (id), .preset = (threshold) \
	}

/*
 * Relay errors, VL15 drops and QP1 drops are off by default: healthy fabrics produce them, from
 * multicast and from bursts of management traffic.
 */
const struct pm_alert_kind pm_alert_kinds[PM_ALERTS] = {
	[PM_ALERT_SYMBOL_ERR] = ON_GROWTH("symbol_err_cnt", PM_SYMBOL_ERR, 100),
	[PM_ALERT_LINK_RECOVER] = ON_GROWTH("link_err_recover", PM_LINK_RECOVER, 10),
	[PM_ALERT_FLAPS] = ON_GROWTH("link_flaps", PM_LINK_DOWNED, 5),
	[PM_ALERT_RCV_ERR] = ON_GROWTH("rcv_err", PM_RCV_ERR, 50),
	[PM_ALERT_RCV_REMOTE_ERR] = ON_GROWTH("rcv_rem_phys_err", PM_RCV_REMOTE_ERR, 100),
	[PM_ALERT_RCV_RELAY_ERR] = ON_GROWTH("rcv_switch_relay_err", PM_RCV_RELAY_ERR, 0),
	[PM_ALERT_XMIT_DISCARDS] = ON_GROWTH("xmit_discards", PM_XMIT_DISCARDS, 1000),
	[PM_ALERT_XMIT_CONSTRAINT] = ON_GROWTH("xmit_constraint_err", PM_XMIT_CONSTRAINT, 100),
	[PM_ALERT_RCV_CONSTRAINT] = ON_GROWTH("rcv_constraint_err", PM_RCV_CONSTRAINT, 100),
	[PM_ALERT_LINK_INTEGRITY] = ON_GROWTH("link_int_err", PM_LINK_INTEGRITY, 5),
	[PM_ALERT_BUFFER_OVERRUN] = ON_GROWTH("buf_overrun_err", PM_BUFFER_OVERRUN, 5),
	[PM_ALERT_VL15_DROPPED] = ON_GROWTH("vl15_dropped", PM_VL15_DROPPED, 0),
	[PM_ALERT_XMIT_WAIT] = ON_GROWTH("xmit_wait", PM_XMIT_WAIT, 0),
	[PM_ALERT_QP1_DROPPED] = ON_GROWTH("qp1_dropped", PM_QP1_DROPPED, 0),
	[PM_ALERT_DEGRADED] = { .name = "degraded_link", .warning = true },
	[PM_ALERT_SILENT] = { .name = "silent_node" },
	[PM_ALERT_SWITCH_LOST] = { .name = "switch_lost" },
	[PM_ALERT_LINK_DOWN] = { .name = "link_down", .warning = true },
	[PM_ALERT_COUNTER_STUCK] = { .name = "counter_stuck", .warning = true },
	[PM_ALERT_MANAGER_PROBLEM] = { .name = "manager_problem", .warning = true },
	[PM_ALERT_RAW_BER] = { .name = "raw_ber", .warning = true },
	[PM_ALERT_ADAPTER_DOWN] = { .name = "adapter_down", .warning = true },
	[PM_ALERT_WRONG_RAIL] = { .name = "wrong_rail", .warning = true },
	[PM_ALERT_SWITCH_ERRORS] = { .name = "switch_errors" },
	[PM_ALERT_UNSTABLE] = { .name = "link_unstable", .warning = true },
	[PM_ALERT_NO_MASTER] = { .name = "no_master" },
	[PM_ALERT_STANDBY_LOST] = { .name = "standby_lost", .warning = true },
	[PM_ALERT_EFFECTIVE_BER] = { .name = "effective_ber", .warning = true },
	[PM_ALERT_SYMBOL_BER] = { .name = "symbol_ber", .warning = true },
	[PM_ALERT_MODULE_ALARM] = { .name = "module_alarm", .warning = true },
	[PM_ALERT_SWITCH_ALARM] = { .name = "switch_alarm", .warning = true },
};

const char *pm_alert_name(uint32_t alert)
{
	return alert < PM_ALERTS && pm_alert_kinds[alert].name ? pm_alert_kinds[alert].name :
								 "unknown";
}

uint32_t pm_alert_find(const char *name)
{
	uint32_t alert = 0;

	while (alert < PM_ALERTS &&
	       !(pm_alert_kinds[alert].name && !strcmp(pm_alert_kinds[alert].name, name)))
		alert++;
	return alert;
}
