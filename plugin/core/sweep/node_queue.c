/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "node_queue.h"

#include <stdlib.h>

#include "osmperfmgr/db/link_cells.h"

/* Timeouts in a row after which a node's other ports are left for the next sweep. */
enum { WHEN_SILENT = 1, WHEN_UNHEARD = 2, WHEN_HEARD = 8 };

/* A silent node rests for at most this long between tries. */
#define LONGEST_REST_SWEEPS 7
#define LONGEST_REST_MS 600000

#define NODE_INDEX_BITS 20
_Static_assert(PM_MAX_NODES <= 1 << NODE_INDEX_BITS, "a node's index has outgrown struct pm_turn");

struct pm_turn {
	uint32_t next : NODE_INDEX_BITS; /* in its queue, unless it is the tail */
	uint32_t passed : 9;		 /* ports looked at in this pass */
	bool queued : 1;
	bool heard : 1;
	bool unreported : 1; /* some of the timeouts were not the node's fault */
	uint8_t start;	     /* where the pass began, so that dead ports cannot hide the others */
	uint8_t polls;	     /* under way */
	uint8_t timeouts;
	uint8_t jump; /* start, in 256ths of the node, while it is silent */
};

static struct pm_turn *turn_of(const struct pm_node_queue *queues, const struct pm_node *node)
{
	return &queues->turns[node - queues->round->db->nodes];
}

static void enqueue(struct pm_node_queue *queues, struct pm_queue *queue,
		    const struct pm_node *node)
{
	struct pm_turn *turn = turn_of(queues, node);
	uint32_t index = (uint32_t)(turn - queues->turns);

	if (turn->queued)
		return;
	turn->queued = true;
	if (queue->head == PM_NO_NODE)
		queue->head = index;
	else
		queues->turns[queue->tail].next = index;
	queue->tail = index;
}

bool pm_node_queue_reset(struct pm_node_queue *queues)
{
	struct pm_db *db = queues->round->db;

	pm_node_queue_free(queues);
	queues->turns = calloc((size_t)db->node_count + 1, sizeof(*queues->turns));
	for (uint32_t i = 0; i < db->port_count; i++)
		db->ports[i].flags &= ~PM_PORT_BUSY;
	return queues->turns;
}

void pm_node_queue_free(struct pm_node_queue *queues)
{
	free(queues->turns);
	queues->turns = NULL;
	queues->ready.head = queues->silent.head = PM_NO_NODE;
}

static bool polled(const struct pm_node *node)
{
	return !(node->flags & (PM_NODE_ABSENT | PM_NODE_IGNORED));
}

/* Ports that are down take their turns in different sweeps, so that all sweeps cost the same. */
static void mark_due(struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node) {
		uint64_t phase = db->stat[PM_STAT_SWEEPS] + pm_port_number(db, node, port);

		if (pm_port_is_up(db, node, port) || !(port->flags & PM_PORT_WATCHED) ||
		    phase % PM_DOWN_PORT_SWEEPS == 0)
			port->flags |= PM_PORT_DUE;
	}
}

static void start_turn(struct pm_node_queue *queues, struct pm_queue *queue,
		       const struct pm_node *node)
{
	struct pm_turn *turn = turn_of(queues, node);

	turn->passed = 0;
	turn->timeouts = 0;
	turn->heard = queues->second_pass;
	turn->unreported = false;
	enqueue(queues, queue, node);
}

void pm_node_queue_begin(struct pm_node_queue *queues)
{
	queues->second_pass = false;
	PM_FOR_EACH_NODE(node, queues->round->db) {
		struct pm_turn *turn = turn_of(queues, node);

		if (!polled(node))
			continue;
		mark_due(queues->round->db, node);
		if (!node->unanswered_tries)
			start_turn(queues, &queues->ready, node);
		else if (node->rest)
			node->rest--;
		else if (!turn->queued && !turn->polls)
			start_turn(queues, &queues->silent, node);
	}
}

static bool is_wanted(const struct pm_round *round, const struct pm_port *port)
{
	return port->flags & (round->spot ? PM_PORT_SPOT : PM_PORT_DUE);
}

void pm_node_queue_resume(struct pm_node_queue *queues, bool second_pass)
{
	queues->second_pass = second_pass;
	PM_FOR_EACH_NODE(node, queues->round->db) {
		if (!polled(node))
			continue;
		if (!node->unanswered_tries)
			start_turn(queues, &queues->ready, node);
		else if (!second_pass && !node->rest && !queues->round->spot)
			start_turn(queues, &queues->silent, node);
	}
}

void pm_node_queue_repeat_unchecked(struct pm_node_queue *queues)
{
	PM_FOR_EACH_NODE(node, queues->round->db) {
		PM_FOR_EACH_PORT(port, queues->round->db, node)
			if (polled(node) && !node->unanswered_tries && port->flags & PM_PORT_DUE &&
			    pm_port_noted(port, PM_NOTE_UNCHECKED))
				start_turn(queues, &queues->ready, node);
	}
}

static bool wants_clear(const struct pm_port *port)
{
	return pm_cells_find(port->cells, PM_CELL_CLEAR_WANTED, 0);
}

static struct pm_port *next_port(const struct pm_node_queue *queues, const struct pm_node *node,
				 struct pm_turn *turn, bool clearing)
{
	uint32_t count = pm_node_port_count(node);
	uint32_t patience = turn->heard		   ? WHEN_HEARD :
			    node->unanswered_tries ? WHEN_SILENT :
						     WHEN_UNHEARD;

	while (polled(node) && turn->passed < count && turn->timeouts < patience) {
		struct pm_port *port =
			&queues->round->db
				 ->ports[node->ports + (turn->start + turn->passed++) % count];

		if (port->lid && !(port->flags & PM_PORT_BUSY) &&
		    (clearing ? wants_clear(port) : is_wanted(queues->round, port)))
			return port;
	}
	return NULL;
}

static void end_turn(const struct pm_node_queue *queues, struct pm_node *node, struct pm_turn *turn)
{
	if (!turn->timeouts)
		return;
	turn->start = (uint8_t)((turn->start + turn->passed) % pm_node_port_count(node));
	turn->passed = pm_node_port_count(node);
	turn->timeouts = 0;
	/* One port that does not answer says too little about its node. */
	if (turn->heard || turn->unreported || queues->round->spot)
		return;
	/* Try a distant port next (256 / the golden ratio), in case only some ports are dead. */
	turn->jump += 159;
	turn->start = (uint8_t)(turn->jump * pm_node_port_count(node) >> 8);

	uint64_t rest = PM_BIT(PM_MIN(node->unanswered_tries, 8)) - 1;

	rest = PM_MIN(rest, LONGEST_REST_MS / queues->round->config->period_ms);
	node->rest = PM_MIN(rest, LONGEST_REST_SWEEPS);
	node->unanswered_tries = (uint8_t)PM_MIN(node->unanswered_tries + 1, UINT8_MAX);
}

static uint64_t most_polls(const struct pm_node_queue *queues, const struct pm_node *node)
{
	bool doubtful = node->unanswered_tries || pm_needs_capabilities(queues->round, node);

	return doubtful ? 1 : queues->round->config->per_node;
}

bool pm_node_queue_next(struct pm_node_queue *queues, struct pm_queue *queue, struct pm_poll *poll)
{
	bool clearing = queues->second_pass && queue == &queues->ready;

	while (queue->head != PM_NO_NODE) {
		struct pm_node *node = &queues->round->db->nodes[queue->head];
		struct pm_turn *turn = &queues->turns[queue->head];

		queue->head = queue->head == queue->tail ? PM_NO_NODE : turn->next;
		turn->queued = false;
		if (turn->polls >= most_polls(queues, node))
			continue;

		struct pm_port *port = next_port(queues, node, turn, clearing);

		if (!port) {
			if (!turn->polls)
				end_turn(queues, node, turn);
			continue;
		}
		if (++turn->polls < most_polls(queues, node))
			enqueue(queues, queue, node);
		/* Turns jump about the DB, so fetch what this reply and the next turn need. */
		for (size_t at = 0; at <= 2 * sizeof(*port); at += sizeof(*port) / 2)
			__builtin_prefetch((const char *)port + at);
		pm_poll_begin(queues->round, poll, node, port, clearing);
		return true;
	}
	return false;
}

void pm_node_queue_heard(struct pm_node_queue *queues, const struct pm_poll *poll)
{
	struct pm_node *node = poll->reading.node;
	struct pm_turn *turn = turn_of(queues, node);

	if (poll->answered) {
		turn->heard = true;
		node->unanswered_tries = node->rest = 0;
	}
	if (poll->step != PM_STEP_DONE)
		return;
	turn->polls--;
	if (poll->answered)
		turn->timeouts = 0;
	else if (poll->timed_out || poll->unreported)
		turn->timeouts = (uint8_t)PM_MIN(turn->timeouts + 1, UINT8_MAX);
	turn->unreported |= poll->unreported;
	if (node->unanswered_tries && (poll->timed_out || poll->unreported))
		end_turn(queues, node, turn);
	else
		enqueue(queues, node->unanswered_tries ? &queues->silent : &queues->ready, node);
}
