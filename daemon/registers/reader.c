/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "reader.h"

#include <string.h>

#define TIMEOUT_MS 1000
#define TRIES 2

/* The kernel reports a timeout by then, unless the send has failed. */
#define DEADLINE_US (INT64_C(2000) * TIMEOUT_MS)

/* The pause after a busy reply doubles each time. */
#define FIRST_PAUSE_US INT64_C(100000)
#define MOST_BUSY_REPLIES 4

/* A Quantum-2's, which has the most. */
#define LAST_OWN_NUMBER 130

static const struct pm_register_target *target_of(const struct reader *reader,
						  const struct visit *visit)
{
	return &reader->order->targets[visit->at];
}

static void give_up_node(struct visit *visit, uint8_t outcome)
{
	memset(visit->given_up, outcome, sizeof(visit->given_up));
}

static bool is_wanted(const struct visit *visit, const struct pm_register_target *target)
{
	if (visit->page == PM_PAGE_LANES &&
	    !pm_lanes_in_doubt(&visit->answer.page[PM_PAGE_MODULE], target->lanes, target->is_up))
		return false;
	return (target->pages | PM_BIT(PM_PAGE_DEVICE)) & PM_BIT(visit->page);
}

/* Sets the request for the present page, or else that page's outcome. */
static bool plan_page(struct visit *visit, const struct pm_register_target *target)
{
	uint8_t *outcome = &visit->answer.page[visit->page].outcome;
	bool needs_own = visit->page == PM_PAGE_LANES ||
			 (visit->needs_map && visit->page >= PM_PAGE_MODULE &&
			  visit->page <= PM_PAGE_ADVICE);
	uint8_t own = target->is_switch ? visit->own_number[target->number] : 1;

	*outcome = visit->given_up[visit->page];
	if (*outcome)
		return false;
	if (own || !needs_own)
		visit->ask =
			(struct pm_register_ask){ visit->page, own ? own : target->number, !own };
	else if (visit->mapped < LAST_OWN_NUMBER && !visit->given_up[PM_PAGE_PORT_MAP])
		visit->ask = (struct pm_register_ask){ PM_PAGE_PORT_MAP, visit->mapped + 1, false };
	else
		*outcome = PM_BAD_PARAMETER;
	return !*outcome;
}

/* Moves on to the next request, and delivers the targets that are complete. */
static void advance(struct reader *reader, struct visit *visit, int64_t now_us)
{
	while (visit->at < visit->end) {
		const struct pm_register_target *target = target_of(reader, visit);

		for (; visit->page < PM_PAGE_PORT_MAP; visit->page++)
			if (is_wanted(visit, target) && plan_page(visit, target))
				return;
		visit->answer.target = visit->at;
		reader->deliver(reader->context, &visit->answer);
		visit->at = now_us < reader->until_us ? visit->at + 1 : visit->end;
		/* The device's own page serves all its ports. */
		for (uint32_t page = visit->page = PM_PAGE_MODULE; page < PM_PAGE_PORT_MAP; page++)
			visit->answer.page[page] = (struct pm_register_reply){ 0 };
	}
}

static void take_device(struct visit *visit, const struct pm_register_reply *reply)
{
	struct pm_device_facts device;

	if (!pm_decode_device(&device, reply))
		give_up_node(visit, reply->outcome);
	else if (!device.offers_registers)
		give_up_node(visit, PM_NOT_OFFERED);
}

static void settle(struct reader *reader, struct visit *visit, int64_t now_us,
		   const struct pm_register_reply *reply)
{
	uint8_t page = visit->ask.page, outcome = reply->outcome, number;
	bool by_number = visit->ask.by_number && page >= PM_PAGE_MODULE && page <= PM_PAGE_ADVICE;

	visit->sent = false;
	visit->due_us = now_us;
	if (outcome == PM_IGNORED && ++visit->losses < TRIES)
		return;
	if (outcome == PM_BUSY && ++visit->busy_replies < MOST_BUSY_REPLIES) {
		visit->due_us += FIRST_PAUSE_US << (visit->busy_replies - 1);
		return;
	}
	visit->losses = visit->busy_replies = 0;
	if (outcome == PM_BUSY)
		give_up_node(visit, outcome);
	else if (outcome == PM_IGNORED || outcome == PM_REFUSED)
		visit->given_up[page] = outcome;
	if (page == PM_PAGE_DEVICE)
		take_device(visit, reply);
	visit->takes_numbers |= by_number && outcome == PM_ANSWERED;
	if (page == PM_PAGE_PORT_MAP) {
		visit->mapped++;
		if (pm_decode_port_map(&number, reply))
			visit->own_number[number] = visit->mapped;
	} else if (by_number && outcome == PM_BAD_PARAMETER && !visit->takes_numbers) {
		visit->needs_map = true;
	} else {
		visit->answer.page[visit->page++] = *reply;
	}
	advance(reader, visit, now_us);
}

static void begin_node(struct reader *reader, struct visit *visit, int64_t now_us)
{
	const struct pm_register_order *order = reader->order;

	*visit = (struct visit){ .at = reader->next };
	while (reader->next < order->count &&
	       order->targets[reader->next].guid == order->targets[visit->at].guid)
		reader->next++;
	visit->end = reader->next;
	advance(reader, visit, now_us);
}

bool reader_next(struct reader *reader, int64_t now_us, struct pm_request *request)
{
	for (uint32_t slot = 0; slot < NODES_AT_ONCE; slot++) {
		struct visit *visit = &reader->visits[slot];

		if (visit->sent && now_us >= visit->due_us)
			settle(reader, visit, now_us,
			       &(struct pm_register_reply){ .outcome = PM_IGNORED });
		if (visit->at == visit->end && reader->next < reader->order->count &&
		    (now_us < reader->until_us || !reader->next))
			begin_node(reader, visit, now_us);
		if (visit->at == visit->end || visit->sent || now_us < visit->due_us)
			continue;
		visit->sent = true;
		visit->tid = ++reader->serial * NODES_AT_ONCE + slot;
		visit->due_us = now_us + DEADLINE_US;
		*request = (struct pm_request){ .to = { .qp = PM_DEFAULT_QP,
							.qkey = PM_DEFAULT_QKEY,
							.lid = target_of(reader, visit)->lid,
							.sl = target_of(reader, visit)->sl },
						.timeout_ms = TIMEOUT_MS };
		pm_register_get(request->mad, visit->tid, visit->ask);
		return true;
	}
	return false;
}

void reader_take(struct reader *reader, int64_t now_us, const struct pm_arrival *arrival)
{
	uint32_t tid = pm_mad_tid(arrival->mad);
	struct visit *visit = &reader->visits[tid % NODES_AT_ONCE];
	struct pm_register_reply reply = { .outcome = PM_IGNORED };

	if (!visit->sent || visit->tid != tid)
		return;
	if (arrival->kind == PM_ARRIVED_REPLY)
		pm_register_judge(&reply, visit->ask, arrival->mad, arrival->length);
	settle(reader, visit, now_us, &reply);
}

bool reader_is_done(const struct reader *reader)
{
	for (uint32_t slot = 0; slot < NODES_AT_ONCE; slot++)
		if (reader->visits[slot].at != reader->visits[slot].end)
			return false;
	return true;
}
