/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kinds of alert: their names, and the thresholds that the settings start from. */
#ifndef OSMPERFMGR_CONFIG_ALERT_KINDS_H
#define OSMPERFMGR_CONFIG_ALERT_KINDS_H

#include "osmperfmgr/ib/counters.h"

/*
 * These numbers are in state files and histories, so new ones go at the end.
 */
enum pm_alert {
	PM_ALERT_SYMBOL_ERR,
	PM_ALERT_LINK_RECOVER,
	PM_ALERT_FLAPS,
	PM_ALERT_RCV_ERR,
	PM_ALERT_RCV_REMOTE_ERR,
	PM_ALERT_RCV_RELAY_ERR,
	PM_ALERT_XMIT_DISCARDS,
	PM_ALERT_XMIT_CONSTRAINT,
	PM_ALERT_RCV_CONSTRAINT,
	PM_ALERT_LINK_INTEGRITY,
	PM_ALERT_BUFFER_OVERRUN,
	PM_ALERT_VL15_DROPPED,
	PM_ALERT_XMIT_WAIT,
	PM_ALERT_QP1_DROPPED = 21,
	PM_ALERT_DEGRADED = 30,
	PM_ALERT_SILENT,
	PM_ALERT_SWITCH_LOST,
	PM_ALERT_LINK_DOWN,
	PM_ALERT_COUNTER_STUCK,
	PM_ALERT_MANAGER_PROBLEM, /* of no port */
	PM_ALERT_RAW_BER,
	PM_ALERT_ADAPTER_DOWN,
	PM_ALERT_WRONG_RAIL,
	PM_ALERT_SWITCH_ERRORS,
	PM_ALERT_UNSTABLE,
	PM_ALERT_NO_MASTER,
	PM_ALERT_STANDBY_LOST,
	PM_ALERT_EFFECTIVE_BER,
	PM_ALERT_SYMBOL_BER,
	PM_ALERT_MODULE_ALARM,
	PM_ALERT_SWITCH_ALARM,
	PM_ALERTS
};

_Static_assert(PM_ALERTS <= PM_SET_SIZE, "the table of alerts has outgrown pm_set");

/* A bad cable raises several of these counters, often at both ends, and has one alert for all. */
#define PM_DAMAGE_ALERTS \
	(PM_BIT(PM_ALERT_SYMBOL_ERR) | PM_BIT(PM_ALERT_LINK_RECOVER) | PM_BIT(PM_ALERT_RCV_ERR) | \
	 PM_BIT(PM_ALERT_LINK_INTEGRITY) | PM_BIT(PM_ALERT_BUFFER_OVERRUN))

/* The warnings on bit error rates. */
#define PM_FEC_ALERTS (PM_BIT(PM_ALERT_RAW_BER) | PM_BIT(PM_ALERT_EFFECTIVE_BER))
#define PM_BER_ALERTS (PM_FEC_ALERTS | PM_BIT(PM_ALERT_SYMBOL_BER))

/* A cable has one of these at most, and none beside an alert for damage. */
#define PM_CABLE_WARNINGS (PM_BER_ALERTS | PM_BIT(PM_ALERT_MODULE_ALARM))

#define PM_ALARMS (PM_BIT(PM_ALERT_MODULE_ALARM) | PM_BIT(PM_ALERT_SWITCH_ALARM))

struct pm_alert_kind {
	const char *name; /* NULL for a number that is not used */
	bool counts;	  /* it has a threshold for a counter's growth in the alert window */
	uint8_t counter;  /* enum pm_counter_id */
	uint16_t preset;  /* that threshold by default; 0 for off */
	bool warning;	  /* else it is critical */
};

extern const struct pm_alert_kind pm_alert_kinds[PM_ALERTS];

/* "unknown" for the alert of a later release. */
const char *pm_alert_name(uint32_t alert);

/* PM_ALERTS if there is none of that name. */
uint32_t pm_alert_find(const char *name);

#endif
