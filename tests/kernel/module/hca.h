/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An InfiniBand adapter that carries only MADs. It is for a test's guest, and for no real host. */
#ifndef FAKE_HCA_H
#define FAKE_HCA_H

#include <rdma/ib_verbs.h>

#include "interface.h"

#define HCA_QPS 2

struct hca {
	struct ib_device ib;
	struct fake_hca_port port;
	bool registered;

	spinlock_t lock; /* guards every queue, and the fields up to local_lock */
	struct list_head sends[HCA_QPS], receives[HCA_QPS];
	bool removed, answered;
	u8 answer[FAKE_HCA_MAD_SIZE];

	struct mutex local_lock; /* one local SMP at a time */
	wait_queue_head_t changed;
};

static inline struct hca *hca_of(struct ib_device *device)
{
	return container_of(device, struct hca, ib);
}

/* Between them, these two tables hold all that ib_core requires. */
extern const struct ib_device_ops hca_verbs, hca_queue_verbs;

void hca_init_queues(struct hca *hca);

/* Gives the bridge a packet that no work request stands behind. */
int hca_tell_bridge(struct hca *hca, const struct fake_hca_packet *packet);

int hca_take(struct hca *hca, unsigned int qp, struct fake_hca_packet *packet);
int hca_receive(struct hca *hca, const struct fake_hca_packet *packet);

/* Fails every send from now on. Unregistering an agent waits for its sends to complete. */
void hca_flush(struct hca *hca);

#endif
