/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The few fields of a packet that the bridge looks at. */
#ifndef BRIDGE_MAD_H
#define BRIDGE_MAD_H

#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <stdbool.h>
#include <stddef.h>

#include "../module/interface.h"

#define MAD_FIELD(packet, field) ((packet)->mad[offsetof(struct umad_smp, field)])
#define FULL_DEFAULT_PKEY 0xffff

static inline bool mad_is_directed(const struct fake_hca_packet *packet)
{
	return MAD_FIELD(packet, mgmt_class) == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool mad_is_smp(const struct fake_hca_packet *packet)
{
	return mad_is_directed(packet) ||
	       MAD_FIELD(packet, mgmt_class) == UMAD_CLASS_SUBN_LID_ROUTED;
}

/* For the port's own SMA. */
static inline bool mad_is_local(const struct fake_hca_packet *packet)
{
	return mad_is_directed(packet) && !MAD_FIELD(packet, hop_cnt);
}

static inline bool mad_is_performance(const struct fake_hca_packet *packet)
{
	return MAD_FIELD(packet, mgmt_class) == UMAD_CLASS_PERF_MGMT;
}

static inline bool mad_is_reply(const struct fake_hca_packet *packet)
{
	return MAD_FIELD(packet, method) & UMAD_METHOD_RESP_MASK;
}

static inline uint64_t big_endian(const uint8_t *bytes, size_t count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 8 | *bytes++;
	return value;
}

static inline uint16_t mad_attribute(const struct fake_hca_packet *packet)
{
	return (uint16_t)big_endian(&MAD_FIELD(packet, attr_id), 2);
}

#endif
