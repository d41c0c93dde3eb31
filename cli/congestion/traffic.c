/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "traffic.h"

#include <stdlib.h>

/*
 * The shortest and the longest tick that any device is known to have. Where a port's own is
 * unknown, these decide only whether it counts as waiting. No share is ever shown from them.
 */
#define SHORTEST_TICK_BYTES 8
#define LONGEST_TICK_BYTES_PER_LANE 32

/* Shares of time. */
#define WITNESS_STALL_FROM 0.2F
#define NEVER_IDLE_FROM 0.96F

/* An excess this small is only an error in the rates. */
#define SAME_TICK_BELOW 1.05F

/* Far above any link's rate. A state file can hold any number. */
#define MOST_BYTES 1e15

#define NO_TIER UINT32_MAX

static void measure_wait(struct sender *sender, const struct pm_port_view *view)
{
	float ticks_per_byte =
		sender->capacity > 0 ? (float)view->wait_ticks / sender->capacity : -1;

	sender->has_stall = view->stall >= 0;
	sender->has_wait = sender->has_stall || ticks_per_byte >= 0;
	sender->wait_filled = view->wait_filled;
	if (sender->has_stall) {
		sender->least_stall = sender->most_stall = (float)view->stall;
	} else if (sender->has_wait) {
		sender->generation =
			pm_link_best(&view->port->link, &view->port->link).speed % PM_SPEEDS;
		sender->least_stall = PM_MIN(ticks_per_byte * SHORTEST_TICK_BYTES, 1);
		sender->most_stall = ticks_per_byte * LONGEST_TICK_BYTES_PER_LANE *
				     (float)view->port->link.lanes;
	}
}

/* Either end may be unread, or have a counter that filled. */
static void note_bytes(struct sender *sender, double bytes)
{
	sender->has_bytes |= bytes >= 0;
	sender->bytes = PM_MAX(sender->bytes, (float)PM_MIN(bytes, MOST_BYTES));
}

static void measure_port(struct sender *senders, const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port)
{
	const struct pm_port *far = port->flags & PM_PORT_LINKED ? pm_port_far_end(db, port) : NULL;
	struct sender *sender = &senders[port - db->ports];
	struct pm_port_view view;

	sender->node = (uint32_t)(node - db->nodes);
	sender->receiver = NO_PORT;
	if (!far || !(far->flags & PM_PORT_LINKED))
		return;
	pm_port_view(&view, db, node, port);
	sender->receiver = (uint32_t)(far - db->ports);
	sender->far_node = port->peer;
	sender->capacity = (float)pm_link_data_rate(&port->link);
	sender->from_switch = node->type == PM_NODE_SWITCH;
	sender->to_switch = view.peer_node->type == PM_NODE_SWITCH;
	sender->degraded = view.degraded;
	if (view.stale)
		return;
	note_bytes(sender, view.xmit_bytes);
	note_bytes(&senders[sender->receiver], view.rcv_bytes);
	measure_wait(sender, &view);
}

/* A node's tier is its distance from the nearest host. */
static void find_tiers(uint32_t *tiers, uint32_t *queue, const struct pm_db *db,
		       const struct sender *senders)
{
	uint32_t queued = 0;

	for (uint32_t i = 0; i < db->node_count; i++) {
		tiers[i] = db->nodes[i].type == PM_NODE_SWITCH ? NO_TIER : 0;
		if (!tiers[i])
			queue[queued++] = i;
	}
	for (uint32_t next = 0; next < queued; next++) {
		PM_FOR_EACH_PORT(port, db, &db->nodes[queue[next]]) {
			if (senders[port - db->ports].receiver == NO_PORT ||
			    tiers[port->peer] != NO_TIER)
				continue;
			tiers[port->peer] = tiers[queue[next]] + 1;
			queue[queued++] = port->peer;
		}
	}
}

static void complete(struct sender *sender, uint32_t tier, uint32_t far_tier)
{
	sender->climb = (int8_t)((far_tier > tier) - (far_tier < tier));
	sender->busy = sender->capacity > 0 ? PM_MIN(sender->bytes / sender->capacity, 1) : 0;
}

static float clamp_stall(const struct sender *sender, float stall)
{
	return PM_MAX(sender->least_stall, PM_MIN(stall, 1 - sender->busy));
}

/* What the ports of like devices show of their tick. */
struct tick_evidence {
	float excess;	    /* the longest tick is at least so many times too long */
	uint32_t witnesses; /* ports that are never idle if it is just so many times */
};

static bool is_witness(const struct sender *sender)
{
	return sender->likely_stall >= WITNESS_STALL_FROM &&
	       sender->busy + sender->likely_stall >= NEVER_IDLE_FROM;
}

/*
 * A port does not wait while it sends. One that would wait for longer than the rest of its time
 * shows that its tick is shorter than the longest, and probably that of every device like it. One
 * port's counter may be wrong, so the bounds move only once two ports agree.
 */
static void narrow_stalls(struct sender *senders, uint32_t count)
{
	struct tick_evidence kinds[2][PM_SPEEDS] = { { { 0 } } };

	for (const struct sender *sender = senders; sender < senders + count; sender++) {
		float *most = &kinds[sender->from_switch][sender->generation].excess;

		if (!sender->has_stall && sender->most_stall > 0)
			*most = PM_MAX(*most, sender->most_stall /
						      clamp_stall(sender, sender->most_stall));
	}
	for (struct sender *sender = senders; sender < senders + count; sender++) {
		struct tick_evidence *kind = &kinds[sender->from_switch][sender->generation];

		sender->likely_stall =
			clamp_stall(sender, sender->most_stall / PM_MAX(kind->excess, 1));
		sender->most_stall =
			clamp_stall(sender, sender->wait_filled ? 1 : sender->most_stall);
		kind->witnesses += !sender->has_stall && is_witness(sender);
	}
	for (struct sender *sender = senders; sender < senders + count; sender++) {
		const struct tick_evidence *kind = &kinds[sender->from_switch][sender->generation];

		if (sender->has_stall || kind->witnesses < 2)
			continue;
		if (!sender->wait_filled)
			sender->most_stall = sender->likely_stall;
		if (kind->excess < SAME_TICK_BELOW)
			sender->least_stall = sender->likely_stall;
	}
}

struct sender *senders_measure(const struct pm_db *db)
{
	struct sender *senders = calloc(db->port_count + 1, sizeof(*senders));
	uint32_t *tiers = calloc(db->node_count + 1, 2 * sizeof(*tiers));

	if (!senders || !tiers) {
		free(senders);
		free(tiers);
		return NULL;
	}
	PM_FOR_EACH_NODE(node, db)
		PM_FOR_EACH_PORT(port, db, node)
			measure_port(senders, db, node, port);
	find_tiers(tiers, tiers + db->node_count, db, senders);
	for (struct sender *sender = senders; sender < senders + db->port_count; sender++)
		if (sender->receiver != NO_PORT)
			complete(sender, tiers[sender->node], tiers[sender->far_node]);
	narrow_stalls(senders, db->port_count);
	free(tiers);
	return senders;
}
