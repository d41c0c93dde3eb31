/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The table of counters: all that any module knows about one. */
#ifndef OSMPERFMGR_IB_COUNTERS_H
#define OSMPERFMGR_IB_COUNTERS_H

#include "osmperfmgr/util/base.h"

/* These numbers are in state files, so new counters go at the end. */
enum pm_counter_id {
	PM_SYMBOL_ERR,
	PM_LINK_RECOVER,
	PM_LINK_DOWNED,
	PM_RCV_ERR,
	PM_RCV_REMOTE_ERR,
	PM_RCV_RELAY_ERR,
	PM_XMIT_DISCARDS,
	PM_XMIT_CONSTRAINT,
	PM_RCV_CONSTRAINT,
	PM_LINK_INTEGRITY,
	PM_BUFFER_OVERRUN,
	PM_VL15_DROPPED,
	PM_XMIT_WAIT,
	PM_XMIT_DATA,
	PM_RCV_DATA,
	PM_XMIT_PKTS,
	PM_RCV_PKTS,
	PM_UNICAST_XMIT,
	PM_UNICAST_RCV,
	PM_MULTICAST_XMIT,
	PM_MULTICAST_RCV,
	PM_QP1_DROPPED,
	PM_COUNTERS
};

/* The built-in PerfMgr's formats and events hold the counters below this one. */
#define PM_LEGACY_COUNTERS PM_QP1_DROPPED

/* The counters that move on every healthy port. */
#define PM_FIRST_TRAFFIC PM_XMIT_WAIT
#define PM_TRAFFIC_COUNTERS (PM_MULTICAST_RCV - PM_FIRST_TRAFFIC + 1)

/* Sets of counters are masks of PM_BIT(id). */
#define PM_ALL_MASK (PM_BIT(PM_COUNTERS) - 1)
#define PM_TRAFFIC_MASK ((PM_BIT(PM_TRAFFIC_COUNTERS) - 1) << PM_FIRST_TRAFFIC)
#define PM_DATA_MASK (PM_TRAFFIC_MASK & ~PM_BIT(PM_XMIT_WAIT))
#define PM_ERROR_MASK (PM_ALL_MASK & ~PM_TRAFFIC_MASK)

#define PM_FOR_EACH_BIT(id, mask) \
	for (uint32_t id##_rest = (mask), id = 0; /* NOLINT(bugprone-macro-parentheses) */ \
	     id##_rest && ((id) = (uint32_t)__builtin_ctz(id##_rest), true); \
	     id##_rest &= id##_rest - 1)

enum pm_unit {
	PM_UNIT_EVENTS,
	PM_UNIT_TICKS, /* of a length that only the device knows */
	PM_UNIT_WORDS, /* of PM_WORD_BYTES, on any link width */
	PM_UNIT_PACKETS,
};

#define PM_WORD_BYTES 4

/* What a device's PMA offers. These bits are in state files. */
enum pm_capability {
	PM_CAP_WIDE_DATA = 1 << 0,
	PM_CAP_UNICAST = 1 << 1,
	PM_CAP_XMIT_WAIT = 1 << 2,
	PM_CAP_QP1_DROPPED = 1 << 3,
	PM_CAP_WIDE_ERRORS = 1 << 4,
};

struct pm_counter {
	const char *name;    /* "dump_counters mach" column, JSON key, CSV column */
	const char *label;   /* in "dump_counters", where it differs from the name */
	const char *iba;     /* in the log */
	const char *metric;  /* infiniband_TYPE_port_METRIC_total */
	uint16_t log_code;   /* "ERR 5431"; 0 if it is not logged */
	uint16_t narrow_at;  /* bit offset in PortCounters */
	uint8_t narrow_bits; /* 0 if it is not in PortCounters */
	uint8_t select_bit;  /* in CounterSelect, or 16 and up in CounterSelect2 */
	uint8_t wide_at;     /* byte offset in PortCountersExtended */
	uint8_t needs;	     /* enum pm_capability */
	uint8_t unit;	     /* enum pm_unit */
	uint16_t alert_at;   /* default threshold per alert window; 0 for none */
};

extern const struct pm_counter pm_counters[PM_COUNTERS];

/* The counters that a device with these capabilities has. */
uint32_t pm_counters_offered(uint32_t capabilities);

/* The value at which the PortCounters field sticks. */
static inline uint64_t pm_narrow_max(uint32_t id)
{
	return (UINT64_C(1) << pm_counters[id].narrow_bits) - 1;
}

/* Why packets were refused or dropped: 16-bit fields, shown as the hardware holds them. */
enum pm_detail_group { PM_DETAIL_RCV, PM_DETAIL_XMIT, PM_DETAIL_GROUPS };

#define PM_DETAILS 10

struct pm_detail {
	const char *name; /* JSON key, CSV column */
	uint8_t group;	  /* enum pm_detail_group */
	uint8_t at;	  /* byte offset in its attribute */
};

extern const struct pm_detail pm_details[PM_DETAILS];

#endif
