/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "glance.h"

#include <zlib.h>

#include "address.h"
#include "osmperfmgr/util/trace.h"
#include "watch_notes.h"

/* The next glance comes soon, and a dead node must not hold up the others. */
#define MOST_RETRIES 1

/* Growth by this fraction of a counter's range says that it may fill before the next sweep. */
#define FILLING_SHARE 8

bool pm_may_glance(const struct pm_round *round, const struct pm_node *node,
		   const struct pm_port *port)
{
	return port->lid && (port->flags & (PM_PORT_WATCHED | PM_PORT_MISSED)) == PM_PORT_WATCHED &&
	       !(node->flags & PM_NODE_IGNORED) && !node->unanswered_tries &&
	       !pm_needs_capabilities(round, node) && pm_port_is_up(round->db, node, port);
}

void pm_watch_read_cable(const struct pm_round *round, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(round->db, port);

	pm_port_watch(round, port)->read_now = true;
	if (far)
		pm_port_watch(round, far)->read_now = true;
}

/* Aims the poll at the first port from this number on that is due for a glance. */
static bool aim_from(struct pm_round *round, struct pm_poll *poll, uint32_t number)
{
	const struct pm_node *node = poll->reading.node;
	bool urgent = round->watch.stage == PM_WATCH_URGENT;

	if (!round->watch.allowed ||
	    !pm_watch_affords(&round->watch, urgent ? PM_TO_GLANCE : PM_TO_KEEP_UP))
		return false;
	for (struct pm_port *port; (port = pm_node_port(round->db, node, number)); number++) {
		struct pm_port_watch *plan = pm_port_watch(round, port);

		if (!plan->glance_now && (urgent || !plan->glance_in_turn))
			continue;
		plan->glance_now = plan->glance_in_turn = false;
		if (pm_may_glance(round, node, port)) {
			poll->reading.port = port;
			poll->number = (uint8_t)number;
			return true;
		}
	}
	return false;
}

/* Any port gives the switch's address. */
static bool aim_at_sum(const struct pm_round *round, struct pm_poll *poll)
{
	poll->number = PM_ALL_PORTS;
	PM_FOR_EACH_PORT(port, round->db, poll->reading.node) {
		poll->reading.port = port;
		if (pm_may_glance(round, poll->reading.node, port))
			return true;
	}
	return false;
}

bool pm_glance_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node)
{
	struct pm_node_watch *state = pm_node_watch(round, node);
	bool sum_due = state->sum_due;

	state->sum_due = false;
	poll->reading.node = node;
	poll->step = PM_STEP_GLANCE;
	poll->capabilities = node->capabilities;
	poll->attribute = node->capabilities & PM_CAP_WIDE_ERRORS ? PM_PORT_COUNTERS_EXTENDED :
								    PM_PORT_COUNTERS;
	return !state->rest &&
	       (sum_due ? aim_at_sum(round, poll) : aim_from(round, poll, node->first_number));
}

void pm_glance_request(struct pm_round *round, const struct pm_poll *poll, uint32_t tid,
		       struct pm_request *request)
{
	uint16_t attribute = pm_attributes[poll->attribute].id;

	pm_address_of(&request->to, round, poll->reading.port);
	request->timeout_ms = (uint32_t)round->config->mad_timeout_ms;
	request->retries = (uint32_t)PM_MIN(round->config->mad_retries, MOST_RETRIES);
	pm_mad_get(request->mad, tid, attribute, poll->number);
	round->db->stat[PM_STAT_MADS]++;
	PM_TRACE(mad_send, poll->reading.node->guid, poll->number, tid, attribute);
}

static bool is_filling(uint32_t id, uint64_t value, uint64_t baseline)
{
	return value > baseline && value - baseline >= pm_narrow_max(id) / FILLING_SHARE;
}

static void judge_port(const struct pm_round *round, const struct pm_port *port,
		       const struct pm_sample *sample)
{
	struct pm_port_watch *plan = pm_port_watch(round, port);

	PM_FOR_EACH_BIT(id, sample->counters & round->watch.errors)
		if (sample->value[id] != pm_port_baseline(port, id))
			pm_watch_read_cable(round, port);
	if (plan->refill_in && plan->refill_in <= PM_WATCH_TURN)
		return;
	PM_FOR_EACH_BIT(id, pm_watch_clearable(round, sample) & ~PM_DATA_SET)
		if (is_filling(id, sample->value[id], pm_port_baseline(port, id)))
			plan->read_to_clear = plan->sped_up = true;
}

/* True if the sum is full, is less than its ports held, or may hold a counter that is filling. */
static bool is_unclear(const struct pm_round *round, const struct pm_node *node,
		       const struct pm_sample *sum)
{
	pm_set clearable = pm_watch_clearable(round, sum) & ~PM_DATA_SET;

	PM_FOR_EACH_BIT(id, (sum->counters & round->watch.errors) | clearable) {
		uint64_t value = sum->value[id], known = 0;

		PM_FOR_EACH_PORT(port, round->db, node)
			if ((port->cells || id == PM_XMIT_WAIT) && port->flags & PM_PORT_LINKED)
				known = pm_capped_sum(known, pm_port_baseline(port, id));
		if (value == pm_narrow_max(id) || value == UINT64_MAX || value < known ||
		    (clearable & PM_BIT(id) && is_filling(id, value, known)))
			return true;
	}
	return false;
}

static uint32_t checksum(const struct pm_sample *sum, pm_set counters)
{
	uLong crc = 0;

	PM_FOR_EACH_BIT(id, sum->counters & counters)
		if (sum->value[id])
			crc = crc32(crc + id, (const Bytef *)&sum->value[id], sizeof(uint64_t));
	return (uint32_t)crc;
}

/* A cable that is known to be bad moves the sum every time, so other switches go first then. */
static void judge_sum(const struct pm_round *round, const struct pm_node *node,
		      const struct pm_sample *sum)
{
	struct pm_node_watch *state = pm_node_watch(round, node);
	uint32_t errors = checksum(sum, round->watch.errors);
	bool expected = false;

	state->sum_unclear = is_unclear(round, node, sum);
	if (errors == state->errors)
		return;
	state->errors = errors;
	state->sum_frozen = false;
	PM_FOR_EACH_PORT(port, round->db, node)
		expected |= pm_port_watch(round, port)->unsettled != 0;
	PM_FOR_EACH_PORT(port, round->db, node) {
		pm_port_watch(round, port)->glance_now |= !expected;
		pm_port_watch(round, port)->glance_in_turn = true;
	}
}

static bool go_on(struct pm_round *round, struct pm_poll *poll)
{
	return aim_from(round, poll,
			poll->number == PM_ALL_PORTS ? poll->reading.node->first_number :
						       poll->number + 1U);
}

bool pm_glance_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
			size_t length)
{
	enum pm_verdict verdict = pm_mad_check(mad, length, pm_attributes[poll->attribute].id);
	const struct pm_node *node = poll->reading.node;
	struct pm_sample sample;

	PM_TRACE(mad_reply, node->guid, poll->number, pm_mad_tid(mad), verdict);
	if (!round->watch.ports)
		return false;
	if (verdict == PM_REPLY_GOOD)
		pm_mad_sample(mad, poll->attribute, poll->capabilities, &sample);
	if (poll->number == PM_ALL_PORTS && verdict == PM_REPLY_GOOD)
		judge_sum(round, node, &sample);
	else if (poll->number == PM_ALL_PORTS)
		pm_node_watch(round, node)->sum_failed = true;
	else if (verdict == PM_REPLY_GOOD)
		judge_port(round, poll->reading.port, &sample);
	else
		round->db->stat[PM_STAT_FAILURES]++;
	return go_on(round, poll);
}

void pm_glance_on_no_reply(struct pm_round *round, const struct pm_poll *poll,
			   enum pm_no_reply cause)
{
	round->db->stat[PM_STAT_FAILURES]++;
	round->db->stat[PM_STAT_TIMEOUTS] += cause != PM_NO_REPLY_REFUSED;
	if (!round->watch.ports)
		return;

	struct pm_node_watch *state = pm_node_watch(round, poll->reading.node);

	/* A switch may ignore the request for a sum, and answer for its ports. */
	if (poll->number == PM_ALL_PORTS && cause == PM_NO_REPLY_TIMEOUT)
		state->sum_failed = true;
	else
		state->rest = PM_WATCH_TURN;
}
