/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * One umad port: the kernel's timeouts and retries, the way to a node and the queue there. Time is
 * an argument, so it serves virtual and real time alike. A node serves requests in order.
 */
#ifndef TESTS_MODEL_WORLD_WIRE_H
#define TESTS_MODEL_WORLD_WIRE_H

#include "device.h"

/* What the ports on one subnet share. */
struct model_subnet {
	/* NULL if nothing answers there. */
	struct model_node *(*route)(struct model_subnet *subnet, const struct pm_address *to);
	uint32_t send_us;    /* what each MAD takes to leave a port's send queue */
	uint32_t latency_us; /* one way */
	uint32_t fault_odds; /* one try in so many meets a fault of any kind; 0 for none */
	uint64_t random;
};

struct model_mad {
	/* The sender fills these in. */
	struct pm_address to;
	uint32_t timeout_ms, retries;
	uint32_t tag;
	uint8_t request[PM_MAD_SIZE];

	/* The outcome. A length of 0 is the kernel's timeout. */
	size_t length;
	uint8_t reply[PM_MAD_SIZE];
	struct model_reading reading;
	bool stray; /* a late or second reply, which the kernel would have dropped */

	/* The wire's own. */
	struct model_mad *next;
	struct model_node *node;
	int64_t due_us, try_ends_us;
	uint64_t order;
	uint32_t tid;
	enum model_fault fault;
	uint8_t stage;
};

#define MODEL_MOST_PENDING 16384
#define MODEL_BUCKETS 509

/* All zeros but for the subnet is an idle wire. */
struct model_wire {
	struct model_subnet *subnet;
	struct model_tally tally;
	int64_t sent_by_us;	 /* when all that is in the send queue will have left */
	int64_t longest_wait_us; /* that an answer of the SA would have had there */
	uint64_t zeros_at;	 /* tally.mads at the last MODEL_ZEROS by chance */
	uint64_t order;
	uint32_t queued;
	struct model_mad *spare, *pending[MODEL_BUCKETS], *queue[MODEL_MOST_PENDING];
};

/* A buffer to fill in and submit. */
struct model_mad *model_wire_buffer(struct model_wire *wire);

/*
 * The send call, which takes the buffer. Returns 0, -ENOMEM for MODEL_REFUSED, or -EINVAL for a TID
 * that is pending. The request then waits for model_wire_launch().
 */
int model_wire_submit(struct model_wire *wire, struct model_mad *mad, int64_t now_us);

/* Puts this many answers of the SA into the send queue. */
void model_wire_share(struct model_wire *wire, uint32_t mads, int64_t now_us);

/* False if no such request waits. One that is not "routed" is lost at every try. */
bool model_wire_launch(struct model_wire *wire, uint32_t tid, bool routed);

/* When model_wire_peek() next has work; INT64_MAX if never. */
int64_t model_wire_due(const struct model_wire *wire);

/* Runs up to now, and returns the first outcome or NULL. It stays first until it is popped. */
struct model_mad *model_wire_peek(struct model_wire *wire, int64_t now_us);

/* The outcome stays readable until the next call on the wire. */
void model_wire_pop(struct model_wire *wire);

/* Drops all that is under way, and frees the buffers. */
void model_wire_close(struct model_wire *wire);

#endif
