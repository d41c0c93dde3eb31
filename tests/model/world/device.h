/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A node's performance management agent, and the true counts behind its registers. It shares only
 * names with the core: every offset, width and select bit is libibmad's or its own.
 */
#ifndef TESTS_MODEL_WORLD_DEVICE_H
#define TESTS_MODEL_WORLD_DEVICE_H

#include "fec.h"
#include "osmperfmgr/ib/pma.h"

/* The counters that it keeps the truth of. */
#define MODEL_COUNTERS (PM_QP1_DROPPED + 1)
#define MODEL_COUNTER_SET (PM_BIT(MODEL_COUNTERS) - 1)

enum { MODEL_GET = 1, MODEL_SET = 2 };

/* ClassPortInfo's CapabilityMask, with CapabilityMask2 above it. */
enum model_capability {
	MODEL_ALL_PORTS = 1 << 8,
	MODEL_EXTENDED = 1 << 9,
	MODEL_EXTENDED_NO_UNICAST = 1 << 10,
	MODEL_XMIT_WAIT = 1 << 12,
	MODEL_FEC = 1 << 14,
	MODEL_QP1_DROPPED = 1 << 15,
	MODEL_WIDE_ERRORS = 1 << 17,

	MODEL_NARROW = 0,
	MODEL_LEGACY = MODEL_EXTENDED | MODEL_XMIT_WAIT,
	MODEL_MODERN = MODEL_LEGACY | MODEL_QP1_DROPPED | MODEL_WIDE_ERRORS,
};

enum model_quirk {
	MODEL_SHARED_DATA = 1 << 0,  /* clearing a 32-bit data counter clears the 64-bit one */
	MODEL_CLEARS_ALL = 1 << 1,   /* any Set clears every PortCounters field */
	MODEL_NO_PORT_ECHO = 1 << 2, /* PortSelect comes back as 0 */
	MODEL_NO_DETAILS = 1 << 3,
	MODEL_WIDE_STICKS = 1 << 4, /* the 64-bit error counters stop at the narrow maximum */
	MODEL_QUIRKS = 1 << 5,
};

/* What a node that claims MODEL_FEC answers when asked for those counters. */
enum model_fec_answer { MODEL_FEC_SERVED, MODEL_FEC_AS_PORT_COUNTERS, MODEL_FEC_AS_ONES };

/* What a switch that claims MODEL_ALL_PORTS answers when asked for the sum. */
enum model_sum_answer {
	MODEL_SUM_SERVED,
	MODEL_SUM_REFUSED,
	MODEL_SUM_IGNORED,
	MODEL_SUM_AS_ZEROS,
	MODEL_SUM_AS_ONES,
	MODEL_SUM_ANSWERS
};

#define MODEL_SUM_PORT 0xff

/* What can go wrong with one try of a request. */
enum model_fault {
	MODEL_NO_FAULT,
	MODEL_LOST_REQUEST,
	MODEL_LOST_REPLY,
	MODEL_LATE_REPLY, /* after the kernel has given up */
	MODEL_DUPLICATE_REPLY,
	MODEL_NEVER_COMPLETES, /* neither a reply nor a timeout */
	MODEL_REFUSED,	       /* the send call fails */
	MODEL_BUSY,
	MODEL_SHORT_REPLY,
	MODEL_OTHER_ATTRIBUTE,
	MODEL_OTHER_METHOD,
	MODEL_ERROR_STATUS,
	MODEL_ZEROS,	   /* with a good status */
	MODEL_UNSUPPORTED, /* last, because it is a lie that chance does not tell */
};

/* The fault strikes "count" matching tries. 0 matches anything. */
struct model_plan {
	enum model_fault fault;
	uint32_t method, attribute;
	uint32_t count;
};

struct model_port {
	uint64_t wide[MODEL_COUNTERS];
	uint64_t truth[MODEL_COUNTERS]; /* every event since the model began */
	uint32_t narrow[PM_COUNTERS];	/* and the details */
	uint32_t requests;
	struct model_fec fec;
	struct pm_link link; /* while it is up; all zeros is 4x EDR */
	struct model_node *peer;
	uint16_t lid;
	uint8_t peer_number;
	bool unplugged;
	bool unconfigured; /* its link is in INIT, and nothing is routed to it */
	bool refuses_fec;
	bool mute; /* requests about it get no answer */
};

/* Requests that were sent, not counting the kernel's retries. */
struct model_tally {
	uint64_t mads, sets, details, fec, redirected, timeouts;
	uint64_t at_once, most_at_once;
};

struct model_node {
	uint64_t guid;
	char name[64];
	uint8_t type; /* enum pm_node_type */
	uint8_t first_number, last_number;
	uint8_t sl;		 /* the only one that reaches it, where the fabric checks */
	uint32_t capabilities;	 /* enum model_capability */
	uint32_t quirks;	 /* enum model_quirk */
	pm_set unclearable;	 /* counters whose select bit it ignores */
	uint32_t service_us;	 /* it serves one request at a time */
	uint16_t tick;		 /* of its XmitWait, as its DeviceID gives it away: see ib/tick.h */
	uint32_t fec_service_us; /* what a request for FEC counters takes on top */
	uint8_t fec_answer;	 /* enum model_fec_answer */
	uint8_t sum_answer;	 /* enum model_sum_answer */
	uint16_t stuck_sum;	 /* if not 0, its sum of symbol errors stays at this */
	bool draws_bers; /* each port gets a rate by chance when first asked, unless it has one */
	bool silent, absent;
	struct pm_address redirect; /* where it really answers, if qp is not 0 */
	struct model_plan plan;
	struct model_tally tally;
	int64_t free_us;
	struct model_port *ports; /* by number */
};

/* What a reply told of the counters for which it is the best source, and what was true then. */
struct model_reading {
	pm_set mask;
	uint64_t value[MODEL_COUNTERS], truth[MODEL_COUNTERS];
};

/* The width of a counter in PortCounters; 0 if it is not there. */
uint32_t model_narrow_bits(uint32_t id);

/* The port's link, as it is while it is up. */
struct pm_link model_link(const struct model_port *port);

pm_set model_offered(const struct model_node *node);

/* The offered counters that have a 64-bit register. */
pm_set model_wide(const struct model_node *node);

/* The best register that the node has for a counter, and the value at which that sticks. */
uint64_t model_register(const struct model_node *node, uint32_t number, uint32_t id);
uint64_t model_register_max(const struct model_node *node, uint32_t id);

void model_count(struct model_node *node, uint32_t number, uint32_t id, uint64_t events);

/* Someone else's clear, of the narrow and the wide registers. */
void model_wipe(struct model_node *node, uint32_t number, pm_set counters);

uint32_t model_mad_method(uint8_t *mad);
uint32_t model_mad_attribute(uint8_t *mad);
uint32_t model_mad_port(uint8_t *mad);
uint32_t model_mad_tid(uint8_t *mad);

/* The counters that a Set of PortCounters selects. */
pm_set model_mad_selected(uint8_t *mad);

/*
 * Serves a request that came to this address, and returns the reply's length. The reading's mask
 * is 0 unless the reply is a good one to a Get of counters.
 */
size_t model_serve(struct model_node *node, const struct pm_address *to, enum model_fault fault,
		   uint8_t *request, uint8_t reply[PM_MAD_SIZE], struct model_reading *reading);

#endif
