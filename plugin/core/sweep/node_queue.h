/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Whose turn it is. Nodes take turns, one port each, because a switch answers through one slow
 * processor. Silent nodes wait in a queue of their own. Only the sweep calls these.
 */
#ifndef PLUGIN_CORE_SWEEP_NODE_QUEUE_H
#define PLUGIN_CORE_SWEEP_NODE_QUEUE_H

#include "port_poll.h"

struct pm_turn;

struct pm_queue {
	uint32_t head, tail; /* node indexes; head is PM_NO_NODE if it is empty */
};

struct pm_node_queue {
	struct pm_round *round;
	struct pm_turn *turns; /* one per node */
	struct pm_queue ready, silent;
	bool second_pass;
};

/* Forgets all turns, and fits the DB's present shape. If that fails, nobody gets a turn. */
bool pm_node_queue_reset(struct pm_node_queue *queues);
void pm_node_queue_free(struct pm_node_queue *queues);

/* Marks the ports that this sweep must read, and queues their nodes. */
void pm_node_queue_begin(struct pm_node_queue *queues);

/* Queues the nodes that answer: after a reset, or for the pass that clears. */
void pm_node_queue_resume(struct pm_node_queue *queues, bool second_pass);

/* Queues the nodes whose readings were dropped because the check of a LID got no answer. */
void pm_node_queue_repeat_unchecked(struct pm_node_queue *queues);

/* Begins a poll to the next port from that queue. False if there is none for now. */
bool pm_node_queue_next(struct pm_node_queue *queues, struct pm_queue *queue, struct pm_poll *poll);

/* After each of a poll's requests. */
void pm_node_queue_heard(struct pm_node_queue *queues, const struct pm_poll *poll);

#endif
