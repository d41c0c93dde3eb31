/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/visit.h"

#include "osmperfmgr/inherit.h"
#include "osmperfmgr/redirect.h"
#include "osmperfmgr/trace.h"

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

static uint32_t detail_group(const struct pm_visit *visit)
{
	return visit->step - PM_STEP_RCV_DETAILS;
}

static uint32_t refusals(const struct pm_visit *visit)
{
	return visit->node->refusals >> 4 * detail_group(visit) & 0xf;
}

static void set_refusals(struct pm_visit *visit, uint32_t count)
{
	uint32_t shift = 4 * detail_group(visit);

	visit->node->refusals = (uint8_t)((visit->node->refusals & ~(0xfU << shift)) |
					  PM_MIN(count, MOST_REFUSALS) << shift);
}

static bool step_needed(const struct pm_round *round, const struct pm_visit *visit)
{
	const uint64_t *growth = visit->growth;

	switch (visit->step) {
	case PM_STEP_CAPABILITIES:
		return pm_needs_capabilities(round, visit->node);
	case PM_STEP_COUNTERS:
		return !(visit->capabilities & PM_CAP_WIDE_ERRORS);
	case PM_STEP_CLEAR:
	case PM_STEP_VERIFY:
		return visit->to_clear;
	case PM_STEP_EXTENDED:
		return !visit->second_pass && visit->capabilities & PM_CAP_WIDE_DATA;
	case PM_STEP_RCV_DETAILS:
		return visit->news && (growth[PM_RCV_ERR] || growth[PM_RCV_RELAY_ERR]) &&
		       refusals(visit) < MOST_REFUSALS;
	case PM_STEP_XMIT_DETAILS:
		return visit->news && growth[PM_XMIT_DISCARDS] && refusals(visit) < MOST_REFUSALS;
	default:
		return true;
	}
}

static void go_to(const struct pm_round *round, struct pm_visit *visit, uint32_t step)
{
	visit->tries = 0;
	for (visit->step = (uint8_t)step; !step_needed(round, visit);)
		visit->step++;
}

void pm_visit_begin(struct pm_round *round, struct pm_visit *visit, struct pm_node *node,
		    struct pm_port *port, bool second_pass)
{
	*visit = (struct pm_visit){ .node = node,
				    .port = port,
				    .number = pm_port_number(round->db, node, port),
				    .capabilities = node->capabilities,
				    .second_pass = second_pass,
				    .news = port->flags & PM_PORT_WATCHED };
	port->flags |= PM_PORT_BUSY;
	go_to(round, visit, PM_STEP_CAPABILITIES);
}

bool pm_visit_request(struct pm_round *round, struct pm_visit *visit, uint32_t tid,
		      struct pm_request *request)
{
	if (visit->step == PM_STEP_CLEAR && !pm_clears_commit(round, visit))
		go_to(round, visit, PM_STEP_EXTENDED);
	if (visit->step == PM_STEP_DONE)
		return false;
	request->to = (struct pm_address){ .qp = PM_DEFAULT_QP,
					   .qkey = PM_DEFAULT_QKEY,
					   .lid = visit->port->lid,
					   .pkey = PM_DEFAULT_PKEY,
					   .pkey_index = round->default_pkey_index,
					   .sl = visit->port->sl };
	if (visit->port->cells && round->config->follow_redirects)
		pm_redirect_get(visit->port, &request->to);
	request->timeout_ms = (uint32_t)round->config->mad_timeout_ms;
	request->retries = (uint32_t)round->config->mad_retries;
	if (visit->step == PM_STEP_CLEAR) {
		/* A retry could clear twice, with no reading between. */
		request->retries = 0;
		pm_mad_clear(request->mad, tid, visit->number, visit->to_clear);
		round->db->stat[PM_STAT_CLEARS]++;
		PM_TRACE(counter_clear, visit->node->guid, visit->number, visit->to_clear);
	} else {
		pm_mad_get(request->mad, tid, attributes[visit->step], visit->number);
	}
	round->db->stat[PM_STAT_MADS]++;
	PM_TRACE(mad_send, visit->node->guid, visit->number, tid, attributes[visit->step]);
	return true;
}

static void take_sample(struct pm_round *round, struct pm_visit *visit, const uint8_t *mad)
{
	struct pm_sample sample;
	uint32_t fell;

	pm_mad_sample(mad, visit->step == PM_STEP_EXTENDED, visit->capabilities, &sample);
	if (!pm_ledger_book(visit->port, &sample, visit->growth, &fell)) {
		visit->incomplete = true;
		return;
	}
	if (visit->port->flags & PM_PORT_RIVAL)
		pm_inherit_sample(round->db, visit->node, visit->port, &sample);
	visit->read |= sample.mask;
	if (!sample.wide)
		pm_clears_plan(round, visit, &sample, fell);
}

static void take_details(struct pm_visit *visit, const uint8_t *mad)
{
	set_refusals(visit, 0);
	for (uint8_t id = 0; id < PM_DETAILS; id++)
		if (pm_details[id].group == detail_group(visit))
			pm_cells_set(&visit->port->cells, PM_CELL_DETAIL, id,
				     pm_mad_detail(mad, id));
}

static void set_capabilities(struct pm_visit *visit, uint8_t capabilities)
{
	visit->capabilities = visit->node->capabilities = capabilities;
	visit->node->flags |= PM_NODE_CAPS_FRESH;
}

static void take_reply(struct pm_round *round, struct pm_visit *visit, const uint8_t *mad)
{
	if (visit->step == PM_STEP_CAPABILITIES)
		set_capabilities(visit, pm_mad_capabilities(mad));
	else if (visit->step >= PM_STEP_RCV_DETAILS)
		take_details(visit, mad);
	else if (visit->step != PM_STEP_CLEAR)
		take_sample(round, visit, mad);
	go_to(round, visit, visit->step + 1U);
}

static bool take_redirect(const struct pm_round *round, struct pm_visit *visit, const uint8_t *mad)
{
	struct pm_address to;

	if (!round->config->follow_redirects || !pm_mad_redirect(mad, &to))
		return false;

	int32_t index = pm_pkey_index(round, to.pkey);

	to.pkey_index = (uint16_t)index;
	return index >= 0 && pm_redirect_set(visit->port, &to);
}

/* Only a device that has never served the attribute is taken at its word. */
static bool lacks_extended(const struct pm_round *round, const struct pm_visit *visit)
{
	PM_FOR_EACH_PORT(port, round->db, visit->node)
		if (port->flags & PM_PORT_WIDE_DATA)
			return false;
	return visit->number != 0;
}

static void give_up_step(struct pm_round *round, struct pm_visit *visit, bool unsupported)
{
	uint32_t next = visit->step + 1U;

	if (visit->step >= PM_STEP_RCV_DETAILS) {
		set_refusals(visit, unsupported ? MOST_REFUSALS : refusals(visit) + 1);
	} else if (visit->step == PM_STEP_CAPABILITIES && unsupported) {
		set_capabilities(visit, visit->capabilities);
	} else if (visit->step == PM_STEP_EXTENDED && unsupported && lacks_extended(round, visit)) {
		set_capabilities(visit, visit->capabilities & ~(PM_CAP_WIDE_DATA | PM_CAP_UNICAST |
								PM_CAP_WIDE_ERRORS));
		visit->to_clear = 0;
		next = PM_STEP_COUNTERS;
	} else if (visit->step != PM_STEP_CLEAR) {
		visit->incomplete = true;
		if (visit->step == PM_STEP_CAPABILITIES)
			next = PM_STEP_DONE;
	}
	go_to(round, visit, next);
}

void pm_visit_on_reply(struct pm_round *round, struct pm_visit *visit, const uint8_t *mad,
		       size_t length)
{
	enum pm_verdict verdict = pm_mad_check(mad, length, attributes[visit->step]);

	PM_TRACE(mad_reply, visit->node->guid, visit->number, pm_mad_tid(mad), verdict);
	if (verdict == PM_REPLY_GOOD) {
		visit->answered |= visit->step != PM_STEP_CAPABILITIES;
		take_reply(round, visit, mad);
		return;
	}

	bool redirected = verdict == PM_REPLY_REDIRECT && take_redirect(round, visit, mad);
	bool optional = visit->step >= PM_STEP_RCV_DETAILS;
	bool unsupported = verdict == PM_REPLY_UNSUPPORTED;

	if (!redirected && !(optional && unsupported))
		round->db->stat[PM_STAT_FAILURES]++;
	/* A Set is never repeated without a reading first: it may have run. */
	if (++visit->tries == MOST_TRIES || visit->step == PM_STEP_CLEAR ||
	    (optional && unsupported) || (verdict == PM_REPLY_REDIRECT && !redirected))
		give_up_step(round, visit, unsupported);
}

void pm_visit_on_silence(struct pm_round *round, struct pm_visit *visit, bool timed_out)
{
	round->db->stat[PM_STAT_FAILURES]++;
	round->db->stat[PM_STAT_TIMEOUTS] += timed_out;
	if (visit->step == PM_STEP_CLEAR || visit->step >= PM_STEP_RCV_DETAILS) {
		give_up_step(round, visit, false);
		return;
	}
	/* The port's own address will say where its PMA has gone. */
	pm_redirect_drop(visit->port);
	visit->timed_out = timed_out;
	visit->incomplete = true;
	visit->step = PM_STEP_DONE;
}
