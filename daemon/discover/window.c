/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "window.h"

/* How long after its timeout the kernel may still report on a try. */
#define SLACK_MS 1000

/* Short at first, to resend a dropped SMP soon; then longer, for a slow agent. */
static const uint32_t timeouts_ms[WINDOW_TRIES] = { 100, 100, 200, 400 };

static struct window_slot *slot_to_send(struct window *window)
{
	struct window_slot *unused = NULL;

	for (struct window_slot *slot = window->slots; slot != window->slots + window->size;
	     slot++) {
		if (slot->state == SLOT_TO_SEND)
			return slot;
		if (slot->state == SLOT_FREE)
			unused = slot;
	}
	if (!unused || !window->job.next(window->job.context, &unused->smp))
		return NULL;
	unused->tries = 0;
	window->busy++;
	return unused;
}

bool window_next(struct window *window, int64_t now_us, struct window_send *send)
{
	struct window_slot *slot = slot_to_send(window);

	if (!slot)
		return false;
	send->lid = slot->smp.lid;
	send->timeout_ms = timeouts_ms[slot->tries++];
	slot->state = SLOT_SENT;
	/* An inactive SM takes SMInfo and says nothing, and ibsim then reports no timeout. */
	slot->deadline_us =
		now_us + INT64_C(1000) * (send->timeout_ms +
					  (slot->smp.attribute == SMP_SM_INFO ? 0 : SLACK_MS));
	/* Each try has its own TID, since the kernel refuses one that is still pending. */
	slot->tid = ++window->serial * WINDOW_MAX + (uint32_t)(slot - window->slots);
	smp_encode(send->mad, &slot->smp, slot->tid, window->m_key);
	return true;
}

static void end_try(struct window *window, struct window_slot *slot, enum smp_result result,
		    const uint8_t *data)
{
	if (result == SMP_LOST && slot->tries < WINDOW_TRIES) {
		slot->state = SLOT_TO_SEND;
		return;
	}
	slot->state = SLOT_FREE;
	window->busy--;
	window->finished++;
	window->job.finish(window->job.context, &slot->smp, result, data);
}

static struct window_slot *find_slot(struct window *window, const uint8_t *mad)
{
	uint32_t tid = smp_tid(mad);
	struct window_slot *slot = &window->slots[tid % WINDOW_MAX];

	return slot->state == SLOT_SENT && slot->tid == tid ? slot : NULL;
}

void window_reply(struct window *window, const uint8_t *mad, uint32_t length)
{
	struct window_slot *slot = find_slot(window, mad);

	if (!slot)
		return;

	enum smp_result result = smp_check_reply(mad, length, &slot->smp);

	end_try(window, slot, result, result == SMP_ANSWERED ? smp_data(mad) : NULL);
}

void window_lost(struct window *window, const uint8_t *mad)
{
	struct window_slot *slot = find_slot(window, mad);

	if (slot)
		end_try(window, slot, SMP_LOST, NULL);
}

void window_expire(struct window *window, int64_t now_us)
{
	for (struct window_slot *slot = window->slots; slot != window->slots + window->size; slot++)
		if (slot->state == SLOT_SENT && slot->deadline_us <= now_us)
			end_try(window, slot, SMP_LOST, NULL);
}
