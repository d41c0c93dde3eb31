/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The requests in flight: their TIDs, their deadlines, and how many there may be. Each has a slot,
 * which its poll keeps from its first request to its last.
 */
#ifndef PLUGIN_CORE_SWEEP_WINDOW_H
#define PLUGIN_CORE_SWEEP_WINDOW_H

#include "port_poll.h"

enum pm_slot_state {
	PM_SLOT_FREE,
	PM_SLOT_READY, /* its poll has a request to send */
	PM_SLOT_SENT,
	PM_SLOT_ORPHANED,  /* sent for a DB that has changed since */
	PM_SLOT_ABANDONED, /* its poll has ended without it: see pm_poll_abandon() */
};

struct pm_slot {
	int64_t sent_us;
	uint32_t wait_ms;     /* how long the kernel tries, once the request has left its queue */
	uint32_t patience_ms; /* after which its poll abandons it; 0 for never */
	uint32_t tid;
	uint32_t order; /* "queued" when it was sent */
	uint32_t next;	/* in the free or the ready list */
	uint8_t state;
	bool probe; /* at a node that has not answered yet */
	struct pm_poll poll;
};

struct pm_window {
	struct pm_slot *slots;
	uint32_t slot_count, free, ready;
	uint32_t used, probes, orphans;
	uint32_t serial;
	int64_t earliest_us; /* no deadline is before this */

	/* The kernel sends in order, so an outcome shows that all earlier ones have left. */
	uint32_t queued;   /* requests put into its queue, other than probes */
	uint32_t departed; /* those of them that are known to have left it */
	int64_t outcome_us, interval_ends_us;
	uint32_t outcomes; /* in this interval */
	uint32_t allowance;
};

void pm_window_init(struct pm_window *window, uint32_t first_serial);
void pm_window_free(struct pm_window *window);

/* At the start of a sweep. False if memory is short. */
bool pm_window_open(struct pm_window *window, uint64_t size);

/* A slot whose poll has a further request, or NULL. */
struct pm_slot *pm_window_take_ready(struct pm_window *window);

/* The slot for a new poll, or NULL if none may begin now. It stays free until it is occupied. */
struct pm_slot *pm_window_vacancy(const struct pm_window *window, uint64_t size, bool probe);
void pm_window_occupy(struct pm_window *window, struct pm_slot *slot, bool probe);

uint32_t pm_window_next_tid(struct pm_window *window, struct pm_slot *slot);
void pm_window_sent(struct pm_window *window, struct pm_slot *slot,
		    const struct pm_request *request, int64_t now_us);

/* The slot that waits for this TID, or NULL. */
struct pm_slot *pm_window_find(const struct pm_window *window, uint32_t tid);

/* The kernel has sent the slot's request, and told us its outcome. */
void pm_window_outcome(struct pm_window *window, const struct pm_slot *slot, int64_t now_us);

/* Calls "expire" for each request that is past its deadline. */
void pm_window_expire(struct pm_window *window, int64_t now_us,
		      void (*expire)(void *context, struct pm_slot *slot), void *context);

void pm_window_end_probe(struct pm_window *window, struct pm_slot *slot);
void pm_window_make_ready(struct pm_window *window, struct pm_slot *slot);
void pm_window_release(struct pm_window *window, struct pm_slot *slot);

/* Keeps the slot in use until its request ends, but nothing waits for that. */
void pm_window_abandon(struct pm_window *window, struct pm_slot *slot);

/* Ends every poll. The slots of requests in flight stay in use until those end. */
void pm_window_orphan_all(struct pm_window *window);

#endif
