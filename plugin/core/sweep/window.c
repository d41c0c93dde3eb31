/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "window.h"

#include <stdlib.h>

/* A TID is a serial number above a slot's index, so a late reply matches nothing. */
#define SLOT_BITS 12
#define NO_SLOT UINT32_MAX
_Static_assert(PM_MAX_WINDOW <= 1 << SLOT_BITS, "a TID must hold any slot's index");

/*
 * QP1's send queue is shared with the SA, whose answers wait behind ours. So we put in it at most
 * this many requests, and as many more as it has lately sent in one interval.
 */
#define LEAST_ALLOWANCE 16
#define INTERVAL_US 25000

/* Tries at silent nodes hold their slots for long, so they get this fraction of the window. */
#define PROBE_SHARE 8

/* How long after the kernel should have reported a timeout we stop waiting for it. */
#define DEADLINE_SLACK_MS 200

/* While other requests end, one may be waiting in the queue: for up to this many of its waits. */
#define MOST_WAITS 16

/* An optional request is waited for this long, and so many round trips of the one before it. */
#define PATIENCE_MS 100
#define PATIENCE_TRIPS 4

void pm_window_init(struct pm_window *window, uint32_t first_serial)
{
	*window = (struct pm_window){
		.free = NO_SLOT, .ready = NO_SLOT, .serial = first_serial, .earliest_us = INT64_MAX
	};
}

void pm_window_free(struct pm_window *window)
{
	free(window->slots);
}

static void push(struct pm_window *window, uint32_t *list, struct pm_slot *slot,
		 enum pm_slot_state state)
{
	slot->state = state;
	slot->next = *list;
	*list = (uint32_t)(slot - window->slots);
}

bool pm_window_open(struct pm_window *window, uint64_t size)
{
	uint32_t count = (uint32_t)PM_MIN(size, PM_MAX_WINDOW);

	if (count > window->slot_count) {
		struct pm_slot *slots = reallocarray(window->slots, count, sizeof(*slots));

		if (!slots)
			return false;
		window->slots = slots;
		for (uint32_t i = count; i-- > window->slot_count;) {
			slots[i].probe = false;
			push(window, &window->free, &slots[i], PM_SLOT_FREE);
		}
		window->slot_count = count;
	}
	window->allowance = LEAST_ALLOWANCE;
	window->outcomes = 0;
	return true;
}

struct pm_slot *pm_window_take_ready(struct pm_window *window)
{
	struct pm_slot *slot = window->ready == NO_SLOT ? NULL : &window->slots[window->ready];

	if (slot)
		window->ready = slot->next;
	return slot;
}

struct pm_slot *pm_window_vacancy(const struct pm_window *window, uint64_t size, bool probe)
{
	uint64_t most_probes = PM_MAX(PM_MIN(size / PROBE_SHARE, window->allowance / 2), 1);

	if (window->free == NO_SLOT || window->used >= size ||
	    (probe ? window->probes >= most_probes :
		     window->queued - window->departed >= window->allowance))
		return NULL;
	return &window->slots[window->free];
}

void pm_window_occupy(struct pm_window *window, struct pm_slot *slot, bool probe)
{
	window->free = slot->next;
	window->used++;
	window->probes += probe;
	slot->probe = probe;
}

uint32_t pm_window_next_tid(struct pm_window *window, struct pm_slot *slot)
{
	return slot->tid = window->serial++ << SLOT_BITS | (uint32_t)(slot - window->slots);
}

static int64_t deadline_of(const struct pm_window *window, const struct pm_slot *slot)
{
	uint32_t wait_ms =
		slot->patience_ms ? slot->patience_ms : slot->wait_ms + DEADLINE_SLACK_MS;
	int64_t wait_us = wait_ms * INT64_C(1000);

	return PM_MIN(PM_MAX(slot->sent_us, window->outcome_us) + wait_us,
		      slot->sent_us + MOST_WAITS * wait_us);
}

/* Call this before sent_us is renewed: it measures the last request's round trip. */
static uint32_t patience_of(const struct pm_slot *slot, int64_t now_us)
{
	int64_t patience_ms = PATIENCE_MS + PATIENCE_TRIPS * (now_us - slot->sent_us) / 1000;

	return patience_ms < slot->wait_ms ? (uint32_t)patience_ms : 0;
}

void pm_window_sent(struct pm_window *window, struct pm_slot *slot,
		    const struct pm_request *request, int64_t now_us)
{
	/* A probe will hardly be answered, and must not keep the others waiting. */
	window->queued += !slot->probe;
	slot->order = window->queued;
	slot->state = PM_SLOT_SENT;
	slot->wait_ms = request->timeout_ms * (request->retries + 1);
	slot->patience_ms = pm_poll_may_abandon(&slot->poll) ? patience_of(slot, now_us) : 0;
	slot->sent_us = now_us;
	window->earliest_us = PM_MIN(window->earliest_us, deadline_of(window, slot));
}

struct pm_slot *pm_window_find(const struct pm_window *window, uint32_t tid)
{
	uint32_t index = tid & (PM_BIT(SLOT_BITS) - 1);
	struct pm_slot *slot = index < window->slot_count ? &window->slots[index] : NULL;

	return slot && slot->state >= PM_SLOT_SENT && slot->tid == tid ? slot : NULL;
}

static void note_departure(struct pm_window *window, const struct pm_slot *slot)
{
	if ((int32_t)(slot->order - window->departed) > 0)
		window->departed = slot->order;
}

void pm_window_outcome(struct pm_window *window, const struct pm_slot *slot, int64_t now_us)
{
	if (now_us >= window->interval_ends_us) {
		/* It shrinks by at most half, so that one pause of our own thread costs little. */
		window->allowance =
			PM_MAX(LEAST_ALLOWANCE + window->outcomes, window->allowance / 2);
		window->interval_ends_us = now_us + INTERVAL_US;
		window->outcomes = 0;
	}
	window->outcomes += window->outcomes < PM_MAX_WINDOW;
	window->allowance = PM_MAX(window->allowance, LEAST_ALLOWANCE + window->outcomes);
	window->outcome_us = now_us;
	note_departure(window, slot);
}

void pm_window_expire(struct pm_window *window, int64_t now_us,
		      void (*expire)(void *context, struct pm_slot *slot), void *context)
{
	if (now_us < window->earliest_us)
		return;
	window->earliest_us = INT64_MAX;
	for (struct pm_slot *slot = window->slots; slot != window->slots + window->slot_count;
	     slot++) {
		if (slot->state < PM_SLOT_SENT)
			continue;
		if (deadline_of(window, slot) > now_us) {
			window->earliest_us =
				PM_MIN(window->earliest_us, deadline_of(window, slot));
		} else {
			if (!slot->patience_ms)
				window->allowance = LEAST_ALLOWANCE;
			expire(context, slot);
		}
	}
}

void pm_window_end_probe(struct pm_window *window, struct pm_slot *slot)
{
	window->probes -= slot->probe;
	slot->probe = false;
}

void pm_window_make_ready(struct pm_window *window, struct pm_slot *slot)
{
	note_departure(window, slot);
	push(window, &window->ready, slot, PM_SLOT_READY);
}

void pm_window_release(struct pm_window *window, struct pm_slot *slot)
{
	if (slot->state >= PM_SLOT_SENT)
		note_departure(window, slot);
	pm_window_end_probe(window, slot);
	window->orphans -= slot->state >= PM_SLOT_ORPHANED;
	window->used--;
	push(window, &window->free, slot, PM_SLOT_FREE);
}

static void orphan(struct pm_window *window, struct pm_slot *slot, enum pm_slot_state state)
{
	pm_window_end_probe(window, slot);
	window->orphans += slot->state == PM_SLOT_SENT;
	slot->state = state;
	slot->patience_ms = 0;
}

void pm_window_abandon(struct pm_window *window, struct pm_slot *slot)
{
	orphan(window, slot, PM_SLOT_ABANDONED);
	note_departure(window, slot);
	window->earliest_us = PM_MIN(window->earliest_us, deadline_of(window, slot));
}

void pm_window_orphan_all(struct pm_window *window)
{
	window->ready = NO_SLOT;
	for (struct pm_slot *slot = window->slots; slot != window->slots + window->slot_count;
	     slot++) {
		if (slot->state == PM_SLOT_READY)
			pm_window_release(window, slot);
		else if (slot->state >= PM_SLOT_SENT)
			orphan(window, slot, PM_SLOT_ORPHANED);
	}
}
