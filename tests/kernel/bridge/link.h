/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Carries packets between an adapter of the kernel and a node of ibsim. */
#ifndef BRIDGE_LINK_H
#define BRIDGE_LINK_H

#include <poll.h>
#include <stdio.h>
#include <sys/queue.h>

#include "faults.h"
#include "simulator.h"

struct link {
	struct simulator simulator;
	struct faults faults;
	struct fake_hca_port port;
	int adapter; /* -1 while it is unplugged */
	FILE *trace;
	uint64_t replies; /* of the performance class, given to the adapter */
	int64_t refresh_us, qp1_free_us;
	STAILQ_HEAD(, late_packet) late;
};

#define LINK_FDS 2

/* The caller attaches the simulator. The adapter is yet to be plugged. */
void link_init(struct link *link, const char *name, FILE *trace);

void link_plug(struct link *link);
void link_unplug(struct link *link);

/* Fills in what to wait for, and returns for how many microseconds at most. */
int64_t link_watch(const struct link *link, struct pollfd fds[LINK_FDS]);

/* Does all that is due, without waiting. */
void link_work(struct link *link);

#endif
