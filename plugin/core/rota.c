/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/rota.h"

#include <stdlib.h>

/* Timeouts in a row after which a node's other ports are left for the next sweep. */
enum { WHEN_SILENT = 1, WHEN_UNHEARD = 2, WHEN_HEARD = 8 };

/* A silent node rests for at most this long between tries. */
#define LONGEST_REST_SWEEPS 7
#define LONGEST_REST_MS 600000

struct pm_turn {
	uint32_t next;
	uint16_t passed; /* ports looked at in this pass */
	uint8_t start;	 /* where the pass began, so that dead ports cannot hide the others */
	uint8_t visits;	 /* under way */
	uint8_t timeouts;
	uint8_t jump; /* start, in 256ths of the node, while it is silent */
	bool queued;
	bool heard;
};

static struct pm_turn *turn_of(const struct pm_rota *rota, const struct pm_node *node)
{
	return &rota->turns[node - rota->round->db->nodes];
}

static void enqueue(struct pm_rota *rota, struct pm_queue *queue, const struct pm_node *node)
{
	struct pm_turn *turn = turn_of(rota, node);
	uint32_t index = (uint32_t)(turn - rota->turns);

	if (turn->queued)
		return;
	turn->queued = true;
	turn->next = PM_NO_NODE;
	if (queue->head == PM_NO_NODE)
		queue->head = index;
	else
		rota->turns[queue->tail].next = index;
	queue->tail = index;
}

bool pm_rota_reset(struct pm_rota *rota)
{
	struct pm_db *db = rota->round->db;

	pm_rota_free(rota);
	rota->turns = calloc((size_t)db->node_count + 1, sizeof(*rota->turns));
	for (uint32_t i = 0; i < db->port_count; i++)
		db->ports[i].flags &= ~PM_PORT_BUSY;
	return rota->turns;
}

void pm_rota_free(struct pm_rota *rota)
{
	free(rota->turns);
	rota->turns = NULL;
	rota->ready.head = rota->silent.head = PM_NO_NODE;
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

static void start_turn(struct pm_rota *rota, struct pm_queue *queue, const struct pm_node *node)
{
	struct pm_turn *turn = turn_of(rota, node);

	turn->passed = 0;
	turn->timeouts = 0;
	turn->heard = rota->second_pass;
	enqueue(rota, queue, node);
}

void pm_rota_begin(struct pm_rota *rota)
{
	rota->second_pass = false;
	PM_FOR_EACH_NODE(node, rota->round->db) {
		struct pm_turn *turn = turn_of(rota, node);

		if (!polled(node))
			continue;
		mark_due(rota->round->db, node);
		if (!node->silences)
			start_turn(rota, &rota->ready, node);
		else if (node->rest)
			node->rest--;
		else if (!turn->queued && !turn->visits)
			start_turn(rota, &rota->silent, node);
	}
}

void pm_rota_resume(struct pm_rota *rota, bool second_pass)
{
	rota->second_pass = second_pass;
	PM_FOR_EACH_NODE(node, rota->round->db) {
		if (!polled(node))
			continue;
		if (!node->silences)
			start_turn(rota, &rota->ready, node);
		else if (!second_pass && !node->rest)
			start_turn(rota, &rota->silent, node);
	}
}

static bool wants_clear(const struct pm_port *port)
{
	return pm_cells_find(port->cells, PM_CELL_CLEAR_WANTED, 0);
}

static struct pm_port *next_port(const struct pm_rota *rota, const struct pm_node *node,
				 struct pm_turn *turn, bool clearing)
{
	uint32_t count = pm_node_port_count(node);
	uint32_t patience = turn->heard ? WHEN_HEARD : node->silences ? WHEN_SILENT : WHEN_UNHEARD;

	while (polled(node) && turn->passed < count && turn->timeouts < patience) {
		struct pm_port *port =
			&rota->round->db
				 ->ports[node->ports + (turn->start + turn->passed++) % count];

		if (port->lid && !(port->flags & PM_PORT_BUSY) &&
		    (clearing ? wants_clear(port) : port->flags & PM_PORT_DUE))
			return port;
	}
	return NULL;
}

static void end_turn(const struct pm_rota *rota, struct pm_node *node, struct pm_turn *turn)
{
	if (!turn->timeouts)
		return;
	turn->start = (uint8_t)((turn->start + turn->passed) % pm_node_port_count(node));
	turn->passed = (uint16_t)pm_node_port_count(node);
	turn->timeouts = 0;
	if (turn->heard)
		return;
	/* Tries are rare, so they jump by the golden ratio, soon past any run of dead ports. */
	turn->jump += 159;
	turn->start = (uint8_t)(turn->jump * pm_node_port_count(node) >> 8);

	uint64_t rest = PM_BIT(PM_MIN(node->silences, 8)) - 1;

	rest = PM_MIN(rest, LONGEST_REST_MS / rota->round->config->period_ms);
	node->rest = (uint8_t)PM_MIN(rest, LONGEST_REST_SWEEPS);
	node->silences = (uint8_t)PM_MIN(node->silences + 1, UINT8_MAX);
}

static uint64_t most_visits(const struct pm_rota *rota, const struct pm_node *node)
{
	bool doubtful = node->silences || pm_needs_capabilities(rota->round, node);

	return doubtful ? 1 : rota->round->config->per_node;
}

bool pm_rota_next(struct pm_rota *rota, struct pm_queue *queue, struct pm_visit *visit)
{
	bool clearing = rota->second_pass && queue == &rota->ready;

	while (queue->head != PM_NO_NODE) {
		struct pm_node *node = &rota->round->db->nodes[queue->head];
		struct pm_turn *turn = &rota->turns[queue->head];

		queue->head = turn->next;
		turn->queued = false;
		if (turn->visits >= most_visits(rota, node))
			continue;

		struct pm_port *port = next_port(rota, node, turn, clearing);

		if (!port) {
			if (!turn->visits)
				end_turn(rota, node, turn);
			continue;
		}
		if (++turn->visits < most_visits(rota, node))
			enqueue(rota, queue, node);
		pm_visit_begin(rota->round, visit, node, port, clearing);
		return true;
	}
	return false;
}

void pm_rota_heard(struct pm_rota *rota, const struct pm_visit *visit)
{
	struct pm_node *node = visit->node;
	struct pm_turn *turn = turn_of(rota, node);

	if (visit->answered) {
		turn->heard = true;
		node->silences = node->rest = 0;
	}
	if (visit->step != PM_STEP_DONE)
		return;
	turn->visits--;
	if (visit->answered)
		turn->timeouts = 0;
	else if (visit->timed_out)
		turn->timeouts = (uint8_t)PM_MIN(turn->timeouts + 1, UINT8_MAX);
	if (node->silences && visit->timed_out)
		end_turn(rota, node, turn);
	else
		enqueue(rota, node->silences ? &rota->silent : &rota->ready, node);
}
