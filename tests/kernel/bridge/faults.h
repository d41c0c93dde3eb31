/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What goes wrong between an adapter and the fabric. Faults in adapter.py describes each. */
#ifndef BRIDGE_FAULTS_H
#define BRIDGE_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

#include "../module/interface.h"

struct faults {
	long only_lid, lose_gets, lose_sets, lose_replies, delay_ms, duplicate;
	long lose_smps_from_hop, only_smp_attribute;
	long qp1_rate, qp1_stalled;
};

/* False if there is no fault of that name. */
bool faults_set(struct faults *faults, const char *name, long value);

bool faults_lose_sent(const struct faults *faults, const struct fake_hca_packet *packet);

/* What becomes of a packet from the fabric. With both, it arrives twice. */
struct arrival {
	bool at_once, late;
};

struct arrival faults_on_arrival(const struct faults *faults, const struct fake_hca_packet *packet);

#endif
