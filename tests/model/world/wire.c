/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "wire.h"

#include <assert.h>
#include <errno.h>
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

#define ZEROS_APART 100

enum stage {
	SUBMITTED,
	TO_SERVE,
	TO_RETRY,
	TO_DELIVER,
};

static bool before(const struct model_mad *a, const struct model_mad *b)
{
	return a->due_us != b->due_us ? a->due_us < b->due_us : a->order < b->order;
}

static void schedule(struct model_wire *wire, struct model_mad *mad, enum stage stage,
		     int64_t due_us)
{
	uint32_t at = wire->queued++;

	assert(at < MODEL_MOST_PENDING);
	mad->stage = stage;
	mad->due_us = due_us;
	mad->order = wire->order++;
	for (; at && before(mad, wire->queue[(at - 1) / 2]); at = (at - 1) / 2)
		wire->queue[at] = wire->queue[(at - 1) / 2];
	wire->queue[at] = mad;
}

static struct model_mad *take_first(struct model_wire *wire)
{
	struct model_mad **queue = wire->queue;
	struct model_mad *first = queue[0], *last = queue[--wire->queued];
	uint32_t at = 0;

	for (uint32_t child = 1; child < wire->queued; at = child, child = 2 * at + 1) {
		child += child + 1 < wire->queued && before(queue[child + 1], queue[child]);
		if (!before(queue[child], last))
			break;
		queue[at] = queue[child];
	}
	queue[at] = last;
	return first;
}

struct model_mad *model_wire_buffer(struct model_wire *wire)
{
	struct model_mad *mad = wire->spare ? wire->spare : calloc(1, sizeof(*mad));

	assert(mad);
	wire->spare = mad->next;
	return mad;
}

static void recycle(struct model_wire *wire, struct model_mad *mad)
{
	mad->next = wire->spare;
	wire->spare = mad;
}

static struct model_mad **find(struct model_wire *wire, uint32_t tid)
{
	struct model_mad **link = &wire->pending[tid % MODEL_BUCKETS];

	while (*link && (*link)->tid != tid)
		link = &(*link)->next;
	return link;
}

static void retire(struct model_wire *wire, struct model_mad *mad)
{
	if (!mad->stray) {
		*find(wire, mad->tid) = mad->next;
		wire->tally.at_once--;
		if (mad->node)
			mad->node->tally.at_once--;
	}
	recycle(wire, mad);
}

static enum model_fault draw_fault(struct model_wire *wire, struct model_mad *mad)
{
	struct model_subnet *subnet = wire->subnet;
	struct model_plan *plan = mad->node ? &mad->node->plan : NULL;

	if (plan && plan->count &&
	    (!plan->method || plan->method == model_mad_method(mad->request)) &&
	    (!plan->attribute || plan->attribute == model_mad_attribute(mad->request))) {
		plan->count--;
		return plan->fault;
	}
	if (!random_one_in(&subnet->random, subnet->fault_odds))
		return MODEL_NO_FAULT;

	enum model_fault fault = (enum model_fault)random_below(&subnet->random, MODEL_UNSUPPORTED);

	if (fault != MODEL_ZEROS)
		return fault;
	/* Zeros that come twice in a row cannot be told from a reset. */
	if (wire->tally.mads < wire->zeros_at + ZEROS_APART)
		return MODEL_NO_FAULT;
	wire->zeros_at = wire->tally.mads;
	return fault;
}

static void count_request(struct model_tally *tally, const struct model_mad *mad, bool set,
			  uint32_t attribute)
{
	tally->mads++;
	tally->sets += set;
	tally->details += attribute == IB_GSI_PORT_RCV_ERROR_DETAILS ||
			  attribute == IB_GSI_PORT_XMIT_DISCARD_DETAILS;
	tally->fec += attribute == IB_GSI_PORT_EXT_SPEEDS_COUNTERS;
	tally->redirected += mad->to.qp != PM_DEFAULT_QP;
	tally->at_once++;
	tally->most_at_once = PM_MAX(tally->most_at_once, tally->at_once);
}

int model_wire_submit(struct model_wire *wire, struct model_mad *mad, int64_t now_us)
{
	mad->tid = model_mad_tid(mad->request);
	mad->node = wire->subnet->route(wire->subnet, &mad->to);
	mad->fault = draw_fault(wire, mad);

	struct model_mad **link = find(wire, mad->tid);

	if (*link || mad->fault == MODEL_REFUSED) {
		recycle(wire, mad);
		return *link ? -EINVAL : -ENOMEM;
	}
	*link = mad;
	mad->next = NULL;
	mad->stray = false;
	mad->stage = SUBMITTED;
	mad->due_us = now_us;

	bool set = model_mad_method(mad->request) == MODEL_SET;
	uint32_t attribute = model_mad_attribute(mad->request);

	count_request(&wire->tally, mad, set, attribute);
	if (mad->node)
		count_request(&mad->node->tally, mad, set, attribute);
	return 0;
}

static struct model_mad *stray_copy(struct model_wire *wire, const struct model_mad *mad)
{
	struct model_mad *copy = model_wire_buffer(wire);

	*copy = *mad;
	copy->stray = true;
	return copy;
}

static int64_t last_try_ends(const struct model_mad *mad)
{
	return mad->try_ends_us + (int64_t)mad->retries * mad->timeout_ms * 1000;
}

static bool is_unsilenced(struct model_mad *mad)
{
	const struct model_node *node = mad->node;
	uint32_t number = model_mad_port(mad->request);

	return node && !node->silent && !node->absent && mad->fault != MODEL_LOST_REQUEST &&
	       !(number == MODEL_SUM_PORT && node->sum_answer == MODEL_SUM_IGNORED) &&
	       !(number && number <= node->last_number && node->ports[number].mute);
}

void model_wire_share(struct model_wire *wire, uint32_t mads, int64_t now_us)
{
	wire->sent_by_us = PM_MAX(wire->sent_by_us, now_us) + (int64_t)mads * wire->subnet->send_us;
}

/* The kernel's timer starts only when the request has left its queue. */
static void leave_queue(struct model_wire *wire, struct model_mad *mad)
{
	if (!wire->subnet->send_us)
		return;
	model_wire_share(wire, 1, mad->due_us);
	wire->longest_wait_us = PM_MAX(wire->longest_wait_us, wire->sent_by_us - mad->due_us);
	mad->due_us = wire->sent_by_us;
}

static void try_once(struct model_wire *wire, struct model_mad *mad)
{
	struct model_node *node = mad->node;

	leave_queue(wire, mad);
	mad->try_ends_us = mad->due_us + (int64_t)mad->timeout_ms * 1000;
	if (mad->fault == MODEL_NEVER_COMPLETES) {
		retire(wire, mad);
		return;
	}
	if (!is_unsilenced(mad)) {
		schedule(wire, mad, TO_RETRY, mad->try_ends_us);
		return;
	}
	node->free_us =
		PM_MAX(node->free_us, mad->due_us + wire->subnet->latency_us) + node->service_us;
	if (node->fec_service_us &&
	    model_mad_attribute(mad->request) == IB_GSI_PORT_EXT_SPEEDS_COUNTERS)
		node->free_us += node->fec_service_us;
	if (node->free_us + wire->subnet->latency_us <= last_try_ends(mad)) {
		schedule(wire, mad, TO_SERVE, node->free_us);
		return;
	}
	/* It is served all the same, when nobody waits for it any more. */
	schedule(wire, stray_copy(wire, mad), TO_SERVE, node->free_us);
	schedule(wire, mad, TO_RETRY, mad->try_ends_us);
}

bool model_wire_launch(struct model_wire *wire, uint32_t tid, bool routed)
{
	struct model_mad *mad = *find(wire, tid);

	if (!mad || mad->stage != SUBMITTED)
		return false;
	if (!routed && mad->node) {
		mad->node->tally.at_once--;
		mad->node = NULL;
	}
	try_once(wire, mad);
	return true;
}

static void serve(struct model_wire *wire, struct model_mad *mad)
{
	int64_t back_us = mad->due_us + wire->subnet->latency_us;

	mad->length = model_serve(mad->node, &mad->to, mad->fault, mad->request, mad->reply,
				  &mad->reading);
	if (mad->fault == MODEL_LATE_REPLY || mad->fault == MODEL_DUPLICATE_REPLY) {
		uint64_t scale = UINT64_C(1) << random_below(&wire->subnet->random, 26);
		int64_t from_us = mad->fault == MODEL_LATE_REPLY ? last_try_ends(mad) : back_us;

		schedule(wire, stray_copy(wire, mad), TO_DELIVER,
			 PM_MAX(from_us, back_us) + 1 +
				 (int64_t)random_below(&wire->subnet->random, scale));
	}
	if (!mad->stray && (mad->fault == MODEL_LATE_REPLY || mad->fault == MODEL_LOST_REPLY))
		schedule(wire, mad, TO_RETRY, mad->try_ends_us);
	else
		schedule(wire, mad, TO_DELIVER, back_us);
}

static void retry(struct model_wire *wire, struct model_mad *mad)
{
	if (mad->retries) {
		mad->retries--;
		mad->fault = draw_fault(wire, mad);
		/* Only a first try can fail in the sender's own kernel. */
		if (mad->fault == MODEL_NEVER_COMPLETES || mad->fault == MODEL_REFUSED)
			mad->fault = MODEL_LOST_REQUEST;
		try_once(wire, mad);
		return;
	}
	mad->length = 0;
	mad->reading.mask = 0;
	wire->tally.timeouts++;
	schedule(wire, mad, TO_DELIVER, mad->due_us);
}

int64_t model_wire_due(const struct model_wire *wire)
{
	return wire->queued ? wire->queue[0]->due_us : INT64_MAX;
}

struct model_mad *model_wire_peek(struct model_wire *wire, int64_t now_us)
{
	while (wire->queued && model_wire_due(wire) <= now_us) {
		if (wire->queue[0]->stage == TO_DELIVER)
			return wire->queue[0];

		struct model_mad *mad = take_first(wire);

		if (mad->stage == TO_SERVE)
			serve(wire, mad);
		else
			retry(wire, mad);
	}
	return NULL;
}

void model_wire_pop(struct model_wire *wire)
{
	retire(wire, take_first(wire));
}

void model_wire_close(struct model_wire *wire)
{
	while (wire->queued)
		model_wire_pop(wire);
	for (uint32_t i = 0; i < MODEL_BUCKETS; i++)
		while (wire->pending[i])
			retire(wire, wire->pending[i]);
	while (wire->spare)
		free(model_wire_buffer(wire));
}
