/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "smp.h"

#include "osmperfmgr/ib/topology.h"
#include <string.h>

/* Byte offsets in an SMP. */
enum {
	BASE_VERSION = 0,
	CLASS = 1,
	CLASS_VERSION = 2,
	METHOD = 3,
	STATUS = 4,
	HOP_COUNT = 7,
	TID_LOW = 12,
	ATTRIBUTE = 16,
	MODIFIER = 20,
	M_KEY = 24,
	DR_SLID = 32,
	DR_DLID = 34,
	DATA = 64,
	FIRST_HOP = 129,
};

enum { GET = 0x01, GET_RESPONSE = 0x81 };
enum { STATUS_BUSY = 0x0001, STATUS_RETURNING = 0x8000 };

static uint64_t load(const uint8_t *bytes, uint32_t size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

static void store(uint8_t *bytes, uint32_t size, uint64_t value)
{
	for (; size; value >>= 8)
		bytes[--size] = (uint8_t)value;
}

void smp_encode(uint8_t mad[SMP_SIZE], const struct smp *smp, uint32_t tid, uint64_t m_key)
{
	memset(mad, 0, SMP_SIZE);
	mad[BASE_VERSION] = 1;
	mad[CLASS] = SMP_CLASS_LID_ROUTED;
	mad[CLASS_VERSION] = SMP_CLASS_VERSION;
	mad[METHOD] = GET;
	store(mad + TID_LOW, 4, tid);
	store(mad + ATTRIBUTE, 2, smp->attribute);
	store(mad + MODIFIER, 4, (uint32_t)smp->extended_speeds << 31 | smp->port);
	store(mad + M_KEY, 8, m_key);
	if (smp->lid != SMP_PERMISSIVE_LID)
		return;
	mad[CLASS] = SMP_CLASS_DIRECTED;
	mad[HOP_COUNT] = smp->hops;
	store(mad + DR_SLID, 2, SMP_PERMISSIVE_LID);
	store(mad + DR_DLID, 2, SMP_PERMISSIVE_LID);
	memcpy(mad + FIRST_HOP, smp->path, smp->hops);
}

uint32_t smp_tid(const uint8_t *mad)
{
	return (uint32_t)load(mad + TID_LOW, 4);
}

enum smp_result smp_check_reply(const uint8_t *mad, uint32_t length, const struct smp *smp)
{
	uint16_t status = (uint16_t)(load(mad + STATUS, 2) & ~STATUS_RETURNING);

	if (length < DATA + SMP_DATA_SIZE || mad[METHOD] != GET_RESPONSE ||
	    load(mad + ATTRIBUTE, 2) != smp->attribute || status & STATUS_BUSY)
		return SMP_LOST;
	return status ? SMP_REFUSED : SMP_ANSWERED;
}

const uint8_t *smp_data(const uint8_t *mad)
{
	return mad + DATA;
}

struct smp_node_info smp_node_info(const uint8_t *data)
{
	return (struct smp_node_info){ .type = data[2],
				       .port_count = data[3],
				       .guid = load(data + 12, 8),
				       .port_guid = load(data + 20, 8),
				       .device = (uint16_t)load(data + 30, 2),
				       .port = data[36],
				       .vendor = (uint32_t)load(data + 37, 3) };
}

uint16_t smp_port_lid(const uint8_t *port_info)
{
	return (uint16_t)load(port_info + 16, 2);
}

uint16_t smp_master_lid(const uint8_t *port_info)
{
	return (uint16_t)load(port_info + 18, 2);
}

bool smp_is_sm(const uint8_t *port_info)
{
	return load(port_info + 20, 4) & PM_BIT(1);
}

uint8_t smp_sm_priority(const uint8_t *sm_info)
{
	return sm_info[20] >> 4;
}

uint8_t smp_sm_state(const uint8_t *sm_info)
{
	return PM_MIN(sm_info[20] & 0x0f, PM_SM_UNANSWERED);
}

bool smp_has_extended_speeds(const uint8_t *port_info)
{
	return load(port_info + 20, 4) & PM_BIT(14);
}

bool smp_has_enhanced_port_zero(const uint8_t *switch_info)
{
	return switch_info[16] & 0x08;
}
