/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "watch_notes.h"

#include "fec_plan.h"
#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/signal/measure_ber.h"

/* A cable has settled after this many intervals with no new error. */
#define INTERVALS_TO_SETTLE 6

/* A counter is read again after this share of the time to fill it, in case its rate rises. */
#define REFILL_SHARE (2.0 / 3)

bool pm_has_sum(const struct pm_round *round, const struct pm_node *node)
{
	return node->type == PM_NODE_SWITCH && node->capabilities & PM_CAP_ALL_PORTS &&
	       !pm_node_watch(round, node)->sum_failed;
}

bool pm_needs_turns(const struct pm_round *round, const struct pm_node *node)
{
	const struct pm_node_watch *state = pm_node_watch(round, node);

	return !pm_has_sum(round, node) || state->sum_unclear || state->sum_frozen;
}

static bool clears_in_time(const struct pm_round *round)
{
	return round->policy >= PM_CLEAR_AT_ONCE && round->config->clears != PM_CLEARS_FULL;
}

pm_set pm_watch_clearable(const struct pm_round *round, const struct pm_sample *sample)
{
	if (!clears_in_time(round))
		return 0;
	return sample->counters & ~sample->wide & pm_attributes[PM_PORT_COUNTERS].counters;
}

/* When to read a counter that will be full in this time: in intervals, or 0 for the next sweep. */
static uint64_t intervals_before(const struct pm_config *config, double full_in_ms)
{
	double ms = REFILL_SHARE * full_in_ms;

	if (ms >= (double)config->period_ms)
		return 0;
	return PM_MIN(PM_MAX((uint64_t)ms / pm_watch_interval_ms(config), 1), UINT16_MAX);
}

/* In intervals, or 0 if a reading before the next sweep is of no use. */
static uint64_t refill_in(const struct pm_round *round, const struct pm_reading *reading,
			  uint32_t id, uint64_t growth, int64_t interval_ms)
{
	uint64_t value = reading->sample.value[id], most = pm_narrow_max(id);
	int64_t watch_ms = (int64_t)pm_watch_interval_ms(round->config);

	if (!watch_ms || pm_cells_get(reading->port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id))
		return 0;
	/* Its rate is hidden, so measure that. One that fills in an interval is past helping. */
	if (value == most)
		return !interval_ms || interval_ms > watch_ms * 3 / 2;
	if (!interval_ms)
		return 0;

	/* Past half, it is about to be cleared. */
	uint64_t room = value > most / 2 ? most : most - value;

	return intervals_before(round->config, (double)room / (double)growth * (double)interval_ms);
}

uint64_t pm_fec_refill_in(const struct pm_round *round, const struct pm_port *port)
{
	const struct pm_fec *fec = pm_fec_find(round->db, port);
	double watch_ms = (double)pm_watch_interval_ms(round->config);

	if (!fec || fec->raw_ber <= 0 || !watch_ms || !clears_in_time(round) ||
	    !pm_fec_wanted(round, port) ||
	    pm_cells_get(port->cells, PM_CELL_CLEAR_TRIES, PM_FEC_SYMBOLS))
		return 0;

	double fill_ms = 1000.0 * UINT32_MAX / pm_fec_counts_per_second(fec, port);

	/* A reading leaves it at most half full. */
	return fill_ms < watch_ms ? 0 : intervals_before(round->config, fill_ms / 2);
}

static void refill_within(struct pm_port_watch *plan, uint64_t intervals)
{
	if (intervals && (!plan->refill_in || intervals < plan->refill_in))
		plan->refill_in = (uint16_t)intervals;
}

static void plan_refill(const struct pm_round *round, const struct pm_reading *reading,
			const struct pm_growth *growth, int64_t interval_ms)
{
	struct pm_port_watch *plan = pm_port_watch(round, reading->port);
	pm_set grown = growth->counters & ~reading->reread;

	/* A rate that has changed since the last reading is measured afresh. */
	if (!reading->reread) {
		plan->refill_in = plan->sped_up;
		plan->sped_up = false;
	}
	PM_FOR_EACH_BIT(id, grown & pm_watch_clearable(round, &reading->sample))
		refill_within(plan, refill_in(round, reading, id, growth->amount[id], interval_ms));
	if (reading->sample.counters & PM_FEC_SET)
		refill_within(plan, pm_fec_refill_in(round, reading->port));
}

static void note_errors(const struct pm_round *round, const struct pm_reading *reading)
{
	const struct pm_port *far = pm_port_far_end(round->db, reading->port);

	pm_port_watch(round, reading->port)->unsettled = INTERVALS_TO_SETTLE;
	if (far)
		pm_port_watch(round, far)->unsettled = INTERVALS_TO_SETTLE;
	/* The sum may have missed them, so distrust it until it next moves. */
	if (!round->spot)
		pm_node_watch(round, reading->node)->sum_frozen = true;
}

static bool reaches_threshold(const struct pm_config *config, const struct pm_port *port,
			      const struct pm_growth *growth)
{
	PM_FOR_EACH_BIT(alert, PM_DAMAGE_ALERTS) {
		uint8_t id = pm_alert_kinds[alert].counter;
		uint64_t recent = pm_recent_growth(port, id), threshold = config->alert_at[alert];

		if (recent >= threshold && recent - PM_MIN(recent, growth->amount[id]) < threshold)
			return true;
	}
	return false;
}

/*
 * The fault may be the node's, so its other cables get their turn before this one alerts. The sum
 * of the node that counted the errors may be older than they are.
 */
static void look_around(struct pm_round *round, const struct pm_node *node, bool counted_here)
{
	round->watch.second_look = true;
	PM_FOR_EACH_PORT(port, round->db, node) {
		const struct pm_port *far = pm_port_far_end(round->db, port);

		pm_port_watch(round, port)->glance_in_turn |=
			counted_here || pm_needs_turns(round, node);
		if (far && pm_needs_turns(round, &round->db->nodes[port->peer]))
			pm_port_watch(round, far)->glance_in_turn = true;
	}
}

void pm_watch_note_reading(struct pm_round *round, const struct pm_reading *reading,
			   const struct pm_growth *growth, int64_t interval_ms)
{
	struct pm_port_watch *plan = pm_port_watch(round, reading->port);

	plan_refill(round, reading, growth, interval_ms);
	if (reading->report_growth && growth->counters & round->watch.errors)
		note_errors(round, reading);
	if (!round->spot)
		return;
	if (reaches_threshold(round->config, reading->port, growth)) {
		look_around(round, reading->node, true);
		if (reading->port->peer != PM_NO_NODE)
			look_around(round, &round->db->nodes[reading->port->peer], false);
	}
	PM_FOR_EACH_BIT(id, growth->counters)
		plan->filled |= reading->sample.value[id] == pm_narrow_max(id);
}
