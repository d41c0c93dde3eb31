/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Whose turn it is. Nodes take turns, one port each, because a switch answers through one slow
 * processor. Silent nodes wait in a queue of their own. Only the sweep calls these.
 */
#ifndef OSMPERFMGR_ROTA_H
#define OSMPERFMGR_ROTA_H

#include "osmperfmgr/visit.h"

struct pm_turn;

struct pm_queue {
	uint32_t head, tail; /* node indexes; head is PM_NO_NODE if it is empty */
};

struct pm_rota {
	struct pm_round *round;
	struct pm_turn *turns; /* one per node */
	struct pm_queue ready, silent;
	bool second_pass;
};

/* Forgets all turns, and fits the DB's present shape. If that fails, nobody gets a turn. */
bool pm_rota_reset(struct pm_rota *rota);
void pm_rota_free(struct pm_rota *rota);

/* Marks the ports that this sweep must read, and queues their nodes. */
void pm_rota_begin(struct pm_rota *rota);

/* Queues the nodes that answer: after a reset, or for the pass that clears. */
void pm_rota_resume(struct pm_rota *rota, bool second_pass);

/* Begins a visit to the next port from that queue. False if there is none for now. */
bool pm_rota_next(struct pm_rota *rota, struct pm_queue *queue, struct pm_visit *visit);

/* After each of a visit's requests. */
void pm_rota_heard(struct pm_rota *rota, const struct pm_visit *visit);

#endif
