/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The SMPs in flight: their TIDs, timeouts and retries. It has no I/O, and time is an argument. */
#ifndef DAEMON_DISCOVER_WINDOW_H
#define DAEMON_DISCOVER_WINDOW_H

#include "osmperfmgr/config/config.h"
#include "smp.h"

enum { WINDOW_DEFAULT = 16, WINDOW_MAX = PM_MAX_SMPS, WINDOW_TRIES = 4 };

/* Supplies the requests, and gets exactly one result for each. */
struct smp_job {
	void *context;
	/* False if there is nothing to ask until another result has come. */
	bool (*next)(void *context, struct smp *smp);
	/* "data" is NULL unless it was answered. */
	void (*finish)(void *context, const struct smp *smp, enum smp_result result,
		       const uint8_t *data);
};

struct window_slot {
	struct smp smp;
	int64_t deadline_us;
	uint32_t tid;
	uint8_t tries;
	enum { SLOT_FREE, SLOT_TO_SEND, SLOT_SENT } state;
};

/* Fill in the first three, and leave the rest zero. */
struct window {
	struct smp_job job;
	uint64_t m_key;
	uint32_t size;
	uint32_t serial;
	uint32_t busy;	   /* the job is done if this is 0 when there is nothing to send */
	uint64_t finished; /* requests that have their result */
	struct window_slot slots[WINDOW_MAX];
};

struct window_send {
	uint8_t mad[SMP_SIZE];
	uint32_t timeout_ms;
	uint16_t lid;
};

/* False if there is nothing to send now. */
bool window_next(struct window *window, int64_t now_us, struct window_send *send);

/* Both take at least SMP_HEADER_SIZE bytes, and ignore a TID that is not in flight. */
void window_reply(struct window *window, const uint8_t *mad, uint32_t length);
void window_lost(struct window *window, const uint8_t *mad);

/* Gives up on tries of which the kernel has said nothing, as happens when some sends fail. */
void window_expire(struct window *window, int64_t now_us);

#endif
