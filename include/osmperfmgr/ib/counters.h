/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Attributes and counters: the columns of tables.h, and the sets that follow from it. */
#ifndef OSMPERFMGR_IB_COUNTERS_H
#define OSMPERFMGR_IB_COUNTERS_H

#include "osmperfmgr/ib/tables.h"
#include "osmperfmgr/util/base.h"

/* What a device's PMA offers. These bits are in state files. */
enum pm_capability {
	PM_CAP_WIDE_DATA = 1 << 0,
	PM_CAP_UNICAST = 1 << 1,
	PM_CAP_XMIT_WAIT = 1 << 2,
	PM_CAP_QP1_DROPPED = 1 << 3,
	PM_CAP_WIDE_ERRORS = 1 << 4,
	PM_CAP_FEC = 1 << 5,
	PM_CAP_ALL_PORTS = 1 << 6,
};

#define PM_ATTRIBUTE_NAME(name, ...) name,
enum pm_attribute_index { PM_ATTRIBUTE_TABLE(PM_ATTRIBUTE_NAME) PM_ATTRIBUTES };

/* From here on a device may refuse or ignore an attribute, and its port is fresh without it. */
#define PM_FIRST_OPTIONAL PM_RCV_ERROR_DETAILS

enum pm_clear_method {
	PM_CLEAR_NEVER,
	PM_CLEAR_SELECTED, /* by a Set with each counter's select bit */
	PM_CLEAR_ALL,	   /* by a Set with all 64 select bits, which takes all its counters */
};

struct pm_attribute {
	pm_set counters; /* those whose row names it */
	pm_set trigger;	 /* it is read when one of these has grown */
	uint16_t id;
	uint16_t every; /* it is read once in so many sweeps; 0 for only on its trigger */
	uint8_t needs;	/* enum pm_capability */
	uint8_t clear;	/* enum pm_clear_method */
};

extern const struct pm_attribute pm_attributes[PM_ATTRIBUTES];

#define PM_COUNTER_ID(x, id, ...) id,
enum pm_counter_id { PM_COUNTER_TABLE(PM_COUNTER_ID, ) PM_COUNTERS };

_Static_assert(PM_COUNTERS <= PM_SET_SIZE, "the table of counters has outgrown pm_set");

enum pm_counter_class {
	PM_PHYSICAL_ERROR, /* says that this cable, or a port at its ends, is bad */
	PM_OTHER_ERROR,	   /* may have its cause elsewhere, or none */
	PM_TRAFFIC,
	PM_DIAGNOSTIC, /* has a total, but is no error */
	PM_DETAIL,     /* a diagnostic with no total: it is shown as the hardware holds it */
};

enum pm_unit {
	PM_UNIT_EVENTS,
	PM_UNIT_TICKS, /* of a length that only the device knows */
	PM_UNIT_WORDS, /* of PM_WORD_BYTES, on any link width */
	PM_UNIT_PACKETS,
};

#define PM_WORD_BYTES 4

struct pm_counter {
	const char *name;   /* "dump_counters mach" column, JSON key, CSV column */
	const char *metric; /* infiniband_TYPE_port_METRIC_total */
	const char *label;  /* in "dump_counters", where it differs from the name */
	const char *iba;    /* in the log, where it differs from the name */
	uint16_t log_code;  /* "ERR 5431"; 0 if its growth is not logged */
	uint16_t at;	    /* bit offset in its attribute */
	uint16_t select_at; /* bit offset of the bit that clears it; 0 if there is none */
	uint8_t bits;
	uint8_t attribute; /* enum pm_attribute_index */
	uint8_t wide_at;   /* byte offset of a 64-bit twin in PortCountersExtended; 0 if none */
	uint8_t unit;	   /* enum pm_unit */
};

extern const struct pm_counter pm_counters[PM_COUNTERS];

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_IF_CLASS(wanted, id, class, ...) | (pm_set)((class) == (wanted)) << (id)
#define PM_IF_ATTRIBUTE(wanted, id, class, attribute, ...) \
	| (pm_set)((attribute) == (wanted)) << (id)
#define PM_OF_CLASS(class) (0 PM_COUNTER_TABLE(PM_IF_CLASS, class))
#define PM_OF_ATTRIBUTE(attribute) (0 PM_COUNTER_TABLE(PM_IF_ATTRIBUTE, attribute))
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(misc-redundant-expression) */
static const pm_set PM_PHYSICAL_SET = PM_OF_CLASS(PM_PHYSICAL_ERROR);
static const pm_set PM_ERROR_SET = PM_OF_CLASS(PM_PHYSICAL_ERROR) | PM_OF_CLASS(PM_OTHER_ERROR);
static const pm_set PM_DETAIL_SET = PM_OF_CLASS(PM_DETAIL);

/* Every counter that has a total. */
static const pm_set PM_TOTAL_SET = UINT64_MAX >> (PM_SET_SIZE - PM_COUNTERS) &
				   ~PM_OF_CLASS(PM_DETAIL);

/* Those of the two attributes that every sweep reads. */
static const pm_set PM_STANDARD_SET =
	PM_OF_ATTRIBUTE(PM_PORT_COUNTERS) | PM_OF_ATTRIBUTE(PM_PORT_COUNTERS_EXTENDED);
/* NOLINTEND(misc-redundant-expression) */

/* For a constant set, in code that every port runs: the loop becomes a line for each counter. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PM_FOR_EACH_COUNTER(id, set) \
	_Pragma("GCC unroll 64") for (uint32_t id = 0; id < PM_COUNTERS; \
				      id++) if (PM_BIT(id) & (set))
/* NOLINTEND(bugprone-macro-parentheses) */

/* XmitWait and the eight data counters move on every healthy port, so each has room for them. */
#define PM_FIRST_TRAFFIC PM_XMIT_WAIT
#define PM_TRAFFIC_COUNTERS (PM_MULTICAST_RCV - PM_FIRST_TRAFFIC + 1)
#define PM_TRAFFIC_SET ((PM_BIT(PM_TRAFFIC_COUNTERS) - 1) << PM_FIRST_TRAFFIC)
#define PM_DATA_SET (PM_TRAFFIC_SET & ~PM_BIT(PM_XMIT_WAIT))

/* So do these on a link with forward error correction, and db/fec.h has the room. */
#define PM_FIRST_FEC PM_FEC_CORRECTED
#define PM_FEC_COUNTERS (PM_FEC_SYMBOLS - PM_FIRST_FEC + 1)
#define PM_FEC_SET ((PM_BIT(PM_FEC_COUNTERS) - 1) << PM_FIRST_FEC)
#define PM_MOST_LANES 12

/* The built-in PerfMgr's formats and events hold the counters below this one. */
#define PM_LEGACY_COUNTERS PM_QP1_DROPPED

/* The counters that a device with these capabilities has. */
pm_set pm_counters_offered(uint32_t capabilities);

/* Those of them for which this attribute is the device's best source. */
pm_set pm_attribute_counters(uint32_t attribute, uint32_t capabilities);

/* The value at which the field in the counter's own attribute sticks. */
static inline uint64_t pm_narrow_max(uint32_t id)
{
	return UINT64_MAX >> (64 - pm_counters[id].bits);
}

/* What one or more replies said of a port. */
struct pm_sample {
	pm_set counters;
	pm_set wide;  /* those that came from PortCountersExtended */
	pm_set zeros; /* some or all of those that are 0, so that loops can pass over them */
	uint64_t value[PM_COUNTERS];
	uint32_t lane[PM_MOST_LANES]; /* with the FEC counters: what each lane had corrected */
};

#endif
