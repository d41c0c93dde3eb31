/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "port_poll.h"

#include "osmperfmgr/db/inherit.h"
#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/util/trace.h"

/* For busy, bad and redirected replies. The kernel does the retries after silence. */
#define MOST_TRIES 3

/* A detail attribute is given up after this many failures in a row, or one outright refusal. */
#define MOST_REFUSALS 3

#define FULL_MEMBER 0x8000

static const uint16_t attributes[PM_STEP_DONE] = {
	[PM_STEP_CAPABILITIES] = PM_ATTR_CLASS_PORT_INFO,
	[PM_STEP_COUNTERS] = PM_ATTR_COUNTERS,
	[PM_STEP_CLEAR] = PM_ATTR_COUNTERS,
	[PM_STEP_VERIFY] = PM_ATTR_COUNTERS,
	[PM_STEP_EXTENDED] = PM_ATTR_EXTENDED,
	[PM_STEP_RCV_DETAILS] = PM_ATTR_RCV_DETAILS,
	[PM_STEP_XMIT_DETAILS] = PM_ATTR_XMIT_DETAILS,
};

int32_t pm_pkey_index(const struct pm_round *round, uint16_t pkey)
{
	int32_t limited = -1;

	for (uint32_t i = 0; i < round->pkey_count && pkey & ~FULL_MEMBER; i++) {
		if (round->pkeys[i] == (pkey | FULL_MEMBER))
			return (int32_t)i;
		if (round->pkeys[i] == (pkey & ~FULL_MEMBER))
			limited = (int32_t)i;
	}
	return limited;
}

bool pm_needs_capabilities(const struct pm_round *round, const struct pm_node *node)
{
	return round->config->query_cpi && !(node->flags & PM_NODE_CAPS_FRESH);
}

static uint32_t detail_group(const struct pm_poll *poll)
{
	return poll->step - PM_STEP_RCV_DETAILS;
}

static uint32_t refusals(const struct pm_poll *poll)
{
	return poll->node->refusals >> 4 * detail_group(poll) & 0xf;
}

static void set_refusals(struct pm_poll *poll, uint32_t count)
{
	uint32_t shift = 4 * detail_group(poll);

	poll->node->refusals = (uint8_t)((poll->node->refusals & ~(0xfU << shift)) |
					 PM_MIN(count, MOST_REFUSALS) << shift);
}

static bool step_needed(const struct pm_round *round, const struct pm_poll *poll)
{
	const uint64_t *growth = poll->growth;

	switch (poll->step) {
	case PM_STEP_CAPABILITIES:
		return pm_needs_capabilities(round, poll->node);
	case PM_STEP_COUNTERS:
		return !(poll->capabilities & PM_CAP_WIDE_ERRORS);
	case PM_STEP_CLEAR:
	case PM_STEP_VERIFY:
		return poll->to_clear;
	case PM_STEP_EXTENDED:
		return !poll->second_pass && poll->capabilities & PM_CAP_WIDE_DATA;
	case PM_STEP_RCV_DETAILS:
		return poll->report_growth && (growth[PM_RCV_ERR] || growth[PM_RCV_RELAY_ERR]) &&
		       refusals(poll) < MOST_REFUSALS;
	case PM_STEP_XMIT_DETAILS:
		return poll->report_growth && growth[PM_XMIT_DISCARDS] &&
		       refusals(poll) < MOST_REFUSALS;
	default:
		return true;
	}
}

static void go_to(const struct pm_round *round, struct pm_poll *poll, uint32_t step)
{
	poll->tries = 0;
	for (poll->step = (uint8_t)step; !step_needed(round, poll);)
		poll->step++;
}

void pm_poll_begin(struct pm_round *round, struct pm_poll *poll, struct pm_node *node,
		   struct pm_port *port, bool second_pass)
{
	*poll = (struct pm_poll){ .node = node,
				  .port = port,
				  .number = pm_port_number(round->db, node, port),
				  .capabilities = node->capabilities,
				  .second_pass = second_pass,
				  .report_growth = port->flags & PM_PORT_WATCHED };
	port->flags |= PM_PORT_BUSY;
	go_to(round, poll, PM_STEP_CAPABILITIES);
}

bool pm_poll_request(struct pm_round *round, struct pm_poll *poll, uint32_t tid,
		     struct pm_request *request)
{
	if (poll->step == PM_STEP_CLEAR && !pm_clears_commit(round, poll))
		go_to(round, poll, PM_STEP_EXTENDED);
	if (poll->step == PM_STEP_DONE)
		return false;
	request->to = (struct pm_address){ .qp = PM_DEFAULT_QP,
					   .qkey = PM_DEFAULT_QKEY,
					   .lid = poll->port->lid,
					   .pkey = PM_DEFAULT_PKEY,
					   .pkey_index = round->default_pkey_index,
					   .sl = poll->port->sl };
	if (poll->port->cells && round->config->follow_redirects)
		pm_redirect_get(poll->port, &request->to);
	request->timeout_ms = (uint32_t)round->config->mad_timeout_ms;
	request->retries = (uint32_t)round->config->mad_retries;
	if (poll->step == PM_STEP_CLEAR) {
		/* A retry could clear twice, with no reading between. */
		request->retries = 0;
		pm_mad_clear(request->mad, tid, poll->number, poll->to_clear);
		round->db->stat[PM_STAT_CLEARS]++;
		PM_TRACE(counter_clear, poll->node->guid, poll->number, poll->to_clear);
	} else {
		pm_mad_get(request->mad, tid, attributes[poll->step], poll->number);
	}
	round->db->stat[PM_STAT_MADS]++;
	PM_TRACE(mad_send, poll->node->guid, poll->number, tid, attributes[poll->step]);
	return true;
}

static void take_sample(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad)
{
	struct pm_sample sample;
	uint32_t fell;

	pm_mad_sample(mad, poll->step == PM_STEP_EXTENDED, poll->capabilities, &sample);
	if (!pm_ledger_book(poll->port, &sample, poll->growth, &fell)) {
		poll->incomplete = true;
		return;
	}
	if (poll->port->flags & PM_PORT_INHERITED)
		pm_inherit_sample(round->db, poll->node, poll->port, &sample);
	poll->read |= sample.mask;
	if (!sample.wide)
		pm_clears_plan(round, poll, &sample, fell);
}

static void take_details(struct pm_poll *poll, const uint8_t *mad)
{
	set_refusals(poll, 0);
	for (uint8_t id = 0; id < PM_DETAILS; id++)
		if (pm_details[id].group == detail_group(poll))
			pm_cells_set(&poll->port->cells, PM_CELL_DETAIL, id,
				     pm_mad_detail(mad, id));
}

static void set_capabilities(struct pm_poll *poll, uint8_t capabilities)
{
	poll->capabilities = poll->node->capabilities = capabilities;
	poll->node->flags |= PM_NODE_CAPS_FRESH;
}

static void take_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad)
{
	if (poll->step == PM_STEP_CAPABILITIES)
		set_capabilities(poll, pm_mad_capabilities(mad));
	else if (poll->step >= PM_STEP_RCV_DETAILS)
		take_details(poll, mad);
	else if (poll->step != PM_STEP_CLEAR)
		take_sample(round, poll, mad);
	go_to(round, poll, poll->step + 1U);
}

static bool take_redirect(const struct pm_round *round, struct pm_poll *poll, const uint8_t *mad)
{
	struct pm_address to;

	if (!round->config->follow_redirects || !pm_mad_redirect(mad, &to))
		return false;

	int32_t index = pm_pkey_index(round, to.pkey);

	to.pkey_index = (uint16_t)index;
	return index >= 0 && pm_redirect_set(poll->port, &to);
}

/* Only a device that has never served the attribute is taken at its word. */
static bool lacks_extended(const struct pm_round *round, const struct pm_poll *poll)
{
	PM_FOR_EACH_PORT(port, round->db, poll->node)
		if (port->flags & PM_PORT_WIDE_DATA)
			return false;
	return poll->number != 0;
}

static void give_up_step(struct pm_round *round, struct pm_poll *poll, bool unsupported)
{
	uint32_t next = poll->step + 1U;

	if (poll->step >= PM_STEP_RCV_DETAILS) {
		set_refusals(poll, unsupported ? MOST_REFUSALS : refusals(poll) + 1);
	} else if (poll->step == PM_STEP_CAPABILITIES && unsupported) {
		set_capabilities(poll, poll->capabilities);
	} else if (poll->step == PM_STEP_EXTENDED && unsupported && lacks_extended(round, poll)) {
		set_capabilities(poll, poll->capabilities & ~(PM_CAP_WIDE_DATA | PM_CAP_UNICAST |
							      PM_CAP_WIDE_ERRORS));
		poll->to_clear = 0;
		next = PM_STEP_COUNTERS;
	} else if (poll->step != PM_STEP_CLEAR) {
		poll->incomplete = true;
		if (poll->step == PM_STEP_CAPABILITIES)
			next = PM_STEP_DONE;
	}
	go_to(round, poll, next);
}

void pm_poll_on_reply(struct pm_round *round, struct pm_poll *poll, const uint8_t *mad,
		      size_t length)
{
	enum pm_verdict verdict = pm_mad_check(mad, length, attributes[poll->step]);

	PM_TRACE(mad_reply, poll->node->guid, poll->number, pm_mad_tid(mad), verdict);
	if (verdict == PM_REPLY_GOOD) {
		poll->answered |= poll->step != PM_STEP_CAPABILITIES;
		take_reply(round, poll, mad);
		return;
	}

	bool redirected = verdict == PM_REPLY_REDIRECT && take_redirect(round, poll, mad);
	bool optional = poll->step >= PM_STEP_RCV_DETAILS;
	bool unsupported = verdict == PM_REPLY_UNSUPPORTED;

	if (!redirected && !(optional && unsupported))
		round->db->stat[PM_STAT_FAILURES]++;
	/* A Set is never repeated without a reading first: it may have run. */
	if (++poll->tries == MOST_TRIES || poll->step == PM_STEP_CLEAR ||
	    (optional && unsupported) || (verdict == PM_REPLY_REDIRECT && !redirected))
		give_up_step(round, poll, unsupported);
}

void pm_poll_on_silence(struct pm_round *round, struct pm_poll *poll, bool timed_out)
{
	round->db->stat[PM_STAT_FAILURES]++;
	round->db->stat[PM_STAT_TIMEOUTS] += timed_out;
	if (poll->step == PM_STEP_CLEAR || poll->step >= PM_STEP_RCV_DETAILS) {
		give_up_step(round, poll, false);
		return;
	}
	/* The port's own address will say where its PMA has gone. */
	pm_redirect_drop(poll->port);
	poll->timed_out = timed_out;
	poll->incomplete = true;
	poll->step = PM_STEP_DONE;
}
