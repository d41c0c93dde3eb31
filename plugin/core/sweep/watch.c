/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "watch.h"

#include <stdlib.h>

#include "glance.h"
#include "osmperfmgr/db/link_cells.h"
#include "watch_notes.h"

/*
 * The budget, in sweeps' worth of requests for each PM_WATCHES_PER_SWEEP intervals. The first is
 * for a quiet fabric. With the second we send as much as a sweep at every turn would.
 */
#define QUIET_SWEEPS 2
#define MOST_SWEEPS 5

/* A small fabric gets this many requests an interval, however little its sweeps cost. */
#define LEAST_QUIET_REQUESTS 32

/* Credit builds up for this many intervals, since whole turns fall due at once. */
#define SAVED_INTERVALS 18

/* A second look can find another bad cable and ask for one more, and alerts wait for them all. */
#define MOST_SECOND_LOOKS 3

/* Errors, traffic, a clear, and the reading after it. */
#define REQUESTS_PER_READING 4

static int64_t interval_us(const struct pm_round *round)
{
	return (int64_t)pm_watch_interval_ms(round->config) * 1000;
}

void pm_watch_free(struct pm_watch *watch)
{
	free(watch->ports);
	free(watch->nodes);
	watch->ports = NULL;
	watch->nodes = NULL;
	watch->stage = PM_WATCH_IDLE;
	watch->nodes_left = 0;
}

/* Sizes the watch's arrays for the DB. False if the watch is off, or memory is short. */
static bool fit_to_db(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;
	const struct pm_db *db = round->db;

	if (!interval_us(round) || watch->port_count != db->port_count ||
	    watch->node_count != db->node_count)
		pm_watch_free(watch);
	if (!interval_us(round) || watch->ports || !db->port_count)
		return watch->ports;
	watch->ports = calloc(watch->port_count = db->port_count, sizeof(*watch->ports));
	watch->nodes = calloc(watch->node_count = db->node_count, sizeof(*watch->nodes));
	watch->turn_cursor = 0;
	if (!watch->ports || !watch->nodes)
		pm_watch_free(watch);
	return watch->ports;
}

static void begin_stage(struct pm_round *round, enum pm_watch_stage stage)
{
	struct pm_watch *watch = &round->watch;

	watch->stage = stage;
	watch->nodes_left = stage == PM_WATCH_IDLE ? 0 : watch->node_count;
	watch->cursor = 0;
}

void pm_watch_follow_db(struct pm_round *round)
{
	round->watch.glances = 0;
	if (round->watch.ports && fit_to_db(round))
		begin_stage(round, round->watch.stage);
}

/* Damaged packets are counted at every later hop, and only a whole sweep can tell where from. */
static pm_set errors_to_watch(const struct pm_config *config)
{
	pm_set errors = PM_PHYSICAL_SET;

	for (uint32_t alert = 0; alert < PM_ALERTS; alert++)
		if (config->alert_at[alert])
			errors |= PM_BIT(pm_alert_kinds[alert].counter);
	return errors & PM_ERROR_SET & ~PM_BIT(PM_RCV_REMOTE_ERR);
}

/* Turns get what the sums leave of a quiet fabric's budget, and are evenly spaced in a period. */
static void draw_up_budget(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;
	int64_t sweep = 0, sums = 0, in_turn = 0;

	PM_FOR_EACH_NODE(node, round->db) {
		int64_t ports = 0;
		uint8_t width = node->capabilities & (PM_CAP_WIDE_DATA | PM_CAP_WIDE_ERRORS);

		PM_FOR_EACH_PORT(port, round->db, node)
			ports += pm_may_glance(round, node, port);
		sweep += width == PM_CAP_WIDE_DATA ? 2 * ports : ports;
		sums += ports && pm_has_sum(round, node);
		in_turn += pm_needs_turns(round, node) ? ports : 0;
	}

	int64_t intervals = (int64_t)round->config->period_ms * 1000 / interval_us(round);
	int64_t quiet = PM_MAX(sweep * QUIET_SWEEPS * intervals / PM_WATCHES_PER_SWEEP,
			       LEAST_QUIET_REQUESTS * intervals);
	int64_t turns = PM_MAX((quiet - sums * (intervals - 1)) / PM_MAX(in_turn, 1), 1);

	watch->turn = (uint32_t)PM_MAX((intervals + turns) / (turns + 1), PM_WATCH_TURN);
	watch->income = PM_MAX(sweep * MOST_SWEEPS / PM_WATCHES_PER_SWEEP,
			       2 * PM_MAX(sums, LEAST_QUIET_REQUESTS));
}

static void earn_credit(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;
	int64_t intervals = (round->now.mono_us - watch->paid_us) / interval_us(round);
	int64_t most = SAVED_INTERVALS * watch->income;

	watch->credit += watch->paid_us ? PM_MIN(intervals, SAVED_INTERVALS) * watch->income : most;
	watch->credit = PM_MIN(watch->credit, most);
	watch->paid_us += intervals * interval_us(round);
	watch->paid_us = PM_MAX(watch->paid_us, 1);
}

void pm_watch_sweep_begins(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;

	watch->allowed = watch->unreviewed = false;
	watch->interval_began_us = round->now.mono_us;
	watch->since_turn = 0;
	watch->errors = errors_to_watch(round->config);
	fit_to_db(round);
	begin_stage(round, PM_WATCH_IDLE);
}

void pm_watch_sweep_ends(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;

	if (!watch->ports || !fit_to_db(round))
		return;
	for (struct pm_port_watch *port = watch->ports; port != watch->ports + watch->port_count;
	     port++)
		*port = (struct pm_port_watch){ .refill_in = port->refill_in,
						.unsettled = port->unsettled };
	for (uint32_t i = 0; i < watch->node_count; i++)
		watch->nodes[i].sum_failed = false;
	draw_up_budget(round);
}

static void plan_node(const struct pm_round *round, const struct pm_node *node, int64_t passed,
		      bool turn_due)
{
	struct pm_node_watch *state = pm_node_watch(round, node);
	bool in_turn = turn_due && pm_needs_turns(round, node);

	state->rest -= (uint8_t)PM_MIN(state->rest, passed);
	state->sum_due = pm_has_sum(round, node);
	PM_FOR_EACH_PORT(port, round->db, node) {
		struct pm_port_watch *plan = pm_port_watch(round, port);

		plan->glance_in_turn |= in_turn;
		plan->glance_now |= plan->unsettled != 0;
		plan->unsettled -= plan->unsettled != 0;
		plan->read_to_clear |= plan->refill_in && plan->refill_in <= passed;
		plan->refill_in -= (uint16_t)PM_MIN(plan->refill_in, passed);
	}
}

static void begin_interval(struct pm_round *round, int64_t next_sweep_us)
{
	struct pm_watch *watch = &round->watch;
	int64_t passed = (round->now.mono_us - watch->interval_began_us) / interval_us(round);

	watch->interval_began_us += passed * interval_us(round);
	/* Leave it to the sweep, whose rates would be poor just after another reading. */
	if (next_sweep_us - round->now.mono_us < interval_us(round) / 2)
		return;
	watch->errors = errors_to_watch(round->config);
	draw_up_budget(round);
	watch->second_looks = 0;
	watch->since_turn += (uint32_t)PM_MIN(passed, watch->turn);

	bool turn_due = watch->since_turn >= watch->turn;

	if (turn_due)
		watch->since_turn = 0;
	PM_FOR_EACH_NODE(node, round->db)
		plan_node(round, node, passed, turn_due);
	begin_stage(round, PM_WATCH_URGENT);
}

/* The note of a change lasts until a sweep, so each port remembers what it was read for. */
static void note_changed_links(struct pm_round *round)
{
	const struct pm_db *db = round->db;

	round->watch.links_changed = false;
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		struct pm_port_watch *plan = pm_port_watch(round, port);
		bool up = port->flags & PM_PORT_LINKED && port->lid;

		if (!pm_port_noted(port, PM_NOTE_UNREAD) ||
		    (plan->change_seen && plan->was_up == up))
			continue;
		plan->change_seen = true;
		plan->was_up = up;
		pm_watch_read_cable(round, port);
	}
}

static bool choose_ports(struct pm_round *round, enum pm_watch_priority priority)
{
	struct pm_watch *watch = &round->watch;
	bool chosen = false;

	PM_FOR_EACH_NODE(node, round->db) {
		PM_FOR_EACH_PORT(port, round->db, node) {
			struct pm_port_watch *plan = pm_port_watch(round, port);

			if (!(priority == PM_TO_READ ? plan->read_now : plan->read_to_clear) ||
			    !pm_watch_affords(watch, priority))
				continue;
			plan->read_now = plan->read_to_clear = false;
			if (!port->lid || node->unanswered_tries || node->flags & PM_NODE_IGNORED)
				continue;
			port->flags |= PM_PORT_SPOT;
			watch->credit -= REQUESTS_PER_READING;
			chosen = true;
		}
	}
	return chosen;
}

void pm_watch_spot_poll_ends(struct pm_round *round)
{
	struct pm_watch *watch = &round->watch;

	if (watch->ports && interval_us(round) && watch->second_look &&
	    watch->stage == PM_WATCH_IDLE && watch->second_looks < MOST_SECOND_LOOKS) {
		watch->second_looks++;
		begin_stage(round, PM_WATCH_IN_TURN);
	}
	watch->second_look = false;
}

static int64_t next_interval_us(const struct pm_round *round)
{
	return PM_MAX(round->watch.interval_began_us + interval_us(round), round->watch.rested_us);
}

int64_t pm_watch_deadline(const struct pm_round *round)
{
	const struct pm_watch *watch = &round->watch;

	if (!watch->allowed || !watch->ports || watch->glances || watch->nodes_left)
		return INT64_MAX;
	return watch->stage != PM_WATCH_IDLE || watch->links_changed ? 0 : next_interval_us(round);
}

bool pm_watch_advance(struct pm_round *round, int64_t next_sweep_us)
{
	struct pm_watch *watch = &round->watch;
	enum pm_watch_stage ended = watch->stage;
	int64_t now_us = round->now.mono_us;

	if (watch->glances || !fit_to_db(round) || pm_watch_deadline(round) > now_us)
		return false;
	if (ended == PM_WATCH_IDLE && !watch->links_changed) {
		begin_interval(round, next_sweep_us);
		earn_credit(round);
		return false;
	}
	earn_credit(round);
	if (watch->links_changed)
		note_changed_links(round);
	/* Rest for as long as the stage took, so a slow local port is free half of the time. */
	if (ended == PM_WATCH_URGENT)
		watch->rested_us = now_us + (now_us - watch->stage_began_us);
	begin_stage(round, ended == PM_WATCH_URGENT ? PM_WATCH_IN_TURN : PM_WATCH_IDLE);

	int64_t credit = watch->credit;
	bool urgent = choose_ports(round, PM_TO_READ), filling = choose_ports(round, PM_TO_KEEP_UP);

	/* Those were estimates. Requests are paid for as they are sent. */
	watch->credit = credit;
	return urgent || filling;
}

/* What is left of a turn waits for the next interval, and begins where this one stopped. */
static bool turns_must_wait(const struct pm_round *round)
{
	const struct pm_watch *watch = &round->watch;

	return !pm_watch_affords(watch, PM_TO_KEEP_UP) ||
	       round->now.mono_us - watch->stage_began_us > interval_us(round) / 2;
}

bool pm_watch_next_glance(struct pm_round *round, struct pm_poll *poll)
{
	struct pm_watch *watch = &round->watch;
	uint32_t *cursor = watch->stage == PM_WATCH_URGENT ? &watch->cursor : &watch->turn_cursor;

	if (watch->nodes_left == watch->node_count)
		watch->stage_began_us = round->now.mono_us;
	if (watch->stage == PM_WATCH_IN_TURN && turns_must_wait(round))
		watch->nodes_left = 0;
	while (watch->nodes_left) {
		struct pm_node *node = &round->db->nodes[*cursor];

		*cursor = (*cursor + 1) % watch->node_count;
		watch->nodes_left--;
		if (pm_glance_begin(round, poll, node))
			return true;
	}
	return false;
}
