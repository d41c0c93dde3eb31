/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What each port sends and how much it waits, in the terms that tracing needs. */
#ifndef CLI_CONGESTION_TRAFFIC_H
#define CLI_CONGESTION_TRAFFIC_H

#include "osmperfmgr/health/view.h"

#define NO_PORT UINT32_MAX

/* Shares of time. The data counters leave out some of each packet, so no link reaches 1. */
#define WAITING_FROM 0.02F
#define FULL_FROM 0.85F
#define HARM_FROM 0.05F	      /* so much waiting makes a root of a slow host or a busy link */
#define CLEAR_HARM_FROM 0.10F /* and so much needs an explanation of some kind */

/* How much more a port must wait by the longest tick, if its own is unknown. */
#define DOUBT_FACTOR 2.5F

/* One direction of a cable. */
struct sender {
	uint32_t node;
	uint32_t receiver; /* the port at the far end; NO_PORT unless the link is up */
	uint32_t far_node;
	float bytes;	/* a second; 0 if unknown */
	float capacity; /* the same */
	float busy;	/* their ratio, at most 1 */
	/* The share of time stalled lies between these, which are equal if it is known. */
	float least_stall, most_stall;
	float likely_stall; /* a figure between them, only to compare ports by */
	int8_t climb;	    /* 1 if it sends away from the hosts, -1 if towards them, else 0 */
	uint8_t generation; /* the fastest speed that it supports, if its tick is unknown */
	bool to_switch, from_switch;
	bool has_bytes, has_wait, has_stall;
	bool wait_filled; /* its 32 bits ran out between two sweeps, so it waited for longer */
	bool degraded;
};

/* One per entry of db->ports, to be freed. NULL if memory is short. */
struct sender *senders_measure(const struct pm_db *db);

/* The outputs of one switch, among all the senders. */
struct switch_ports {
	const struct sender *senders, *first, *end;
};

static inline struct switch_ports ports_of(const struct sender *senders, const struct pm_node *node)
{
	const struct sender *first = &senders[node->ports];

	return (struct switch_ports){ senders, first, first + pm_node_port_count(node) };
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_OUTPUT(out, ports) \
	for (const struct sender *out = (ports)->first; out != (ports)->end; out++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What sends into the switch over the same cable, or NULL. */
static inline const struct sender *input_at(const struct switch_ports *ports,
					    const struct sender *out)
{
	return out->receiver == NO_PORT ? NULL : &ports->senders[out->receiver];
}

static inline bool sender_waits(const struct sender *sender)
{
	return sender->most_stall >= WAITING_FROM;
}

static inline bool sender_is_full(const struct sender *sender)
{
	return sender->busy >= FULL_FROM;
}

/* True if it has stalled for this share of the time, or may well have where the tick is unknown. */
static inline bool stalls_for(const struct sender *sender, float share)
{
	return sender->least_stall >= share || sender->most_stall >= share * DOUBT_FACTOR;
}

/* A counter that filled shows only the start of the waiting. */
static inline float longest_likely_stall(const struct sender *sender)
{
	return sender->wait_filled ? sender->most_stall : sender->likely_stall;
}

/* No route sends a packet back to the switch that it came from. */
static inline bool is_u_turn(const struct sender *senders, const struct sender *in,
			     const struct sender *out)
{
	return in->from_switch ? out->far_node == in->node : &senders[out->receiver] == in;
}

/* In a tree, few routes climb again once they have come down. */
static inline bool is_valley(const struct sender *in, const struct sender *out)
{
	return in->climb < 0 && out->climb > 0;
}

static inline bool may_route(const struct sender *senders, const struct sender *in,
			     const struct sender *out)
{
	return !is_u_turn(senders, in, out) && !is_valley(in, out);
}

/* How far two rates are apart, from 0 to 1. */
static inline float rate_gap(const struct sender *a, const struct sender *b)
{
	return (a->bytes > b->bytes ? a->bytes - b->bytes : b->bytes - a->bytes) /
	       (PM_MAX(a->bytes, b->bytes) + 1);
}

#endif
