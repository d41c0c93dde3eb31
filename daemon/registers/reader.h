/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which register to ask for next, and of whom. It has no I/O, and time is an argument. */
#ifndef DAEMON_REGISTERS_READER_H
#define DAEMON_REGISTERS_READER_H

#include "osmperfmgr/manager/register_reader.h"

/* Each has one request out at most. QP1 is the SA's too. */
#define NODES_AT_ONCE 16

/* The work on one node. All zeros is none. */
struct visit {
	uint32_t at, end; /* its targets that are left */
	uint8_t page;	  /* the one that the present target needs next */
	struct pm_register_ask ask;
	struct pm_register_answer answer;

	bool sent;
	uint32_t tid;
	int64_t due_us; /* when to send, or once it is sent to give up */
	uint8_t losses, busy_replies;
	uint8_t given_up[PM_PAGES]; /* the outcome that stands for all further tries */

	/* Where InfiniBand's port numbers will not do, the firmware's own are asked one by one. */
	bool takes_numbers, needs_map;
	uint8_t mapped, own_number[UINT8_MAX + 1];
};

/* Fill in the first four, and leave the rest zero. */
struct reader {
	const struct pm_register_order *order;
	int64_t until_us; /* no target is begun after this */
	void (*deliver)(void *context, const struct pm_register_answer *answer);
	void *context;
	uint32_t next, serial;
	struct visit visits[NODES_AT_ONCE];
};

/* False if there is nothing to send now. The caller adds the P_Key. */
bool reader_next(struct reader *reader, int64_t now_us, struct pm_request *request);

/* Ignores a TID that is not out. */
void reader_take(struct reader *reader, int64_t now_us, const struct pm_arrival *arrival);

/* After reader_next() has returned false. */
bool reader_is_done(const struct reader *reader);

#endif
