/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/pma.h"

#include <endian.h>
#include <string.h>

/* Byte offsets in a MAD. */
enum {
	BASE_VERSION,
	CLASS,
	CLASS_VERSION,
	METHOD,
	STATUS,
	TID_LOW = 12,
	ATTRIBUTE = 16,
	DATA = 64
};

/* Byte offsets in the attributes. */
enum { PORT_SELECT = 1, COUNTER_SELECT = 2, COUNTER_SELECT2 = 18 };
enum { CAPABILITIES = 2, CAPABILITIES2 = 4 };
enum {
	REDIRECT_SL = 25,
	REDIRECT_LID = 28,
	REDIRECT_PKEY = 30,
	REDIRECT_QP = 32,
	REDIRECT_QKEY = 36
};

enum { GET = 0x01, SET = 0x02, GET_RESPONSE = 0x81 };
enum { STATUS_BUSY = 0x1, STATUS_REDIRECT = 0x2, CODE_SHIFT = 2, LAST_UNSUPPORTED_CODE = 3 };

#define FIRST_MULTICAST_LID 0xc000

static uint16_t get16(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

static uint32_t get32(const uint8_t *at)
{
	return (uint32_t)get16(at) << 16 | get16(at + 2);
}

static uint64_t get64(const uint8_t *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return be64toh(value);
}

static void put16(uint8_t *at, uint32_t value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}

void pm_mad_get(uint8_t mad[PM_MAD_SIZE], uint32_t tid, uint16_t attribute, uint8_t port)
{
	memset(mad, 0, PM_MAD_SIZE);
	mad[BASE_VERSION] = 1;
	mad[CLASS] = PM_MAD_CLASS;
	mad[CLASS_VERSION] = PM_MAD_CLASS_VERSION;
	mad[METHOD] = GET;
	put16(mad + TID_LOW, tid >> 16);
	put16(mad + TID_LOW + 2, tid);
	put16(mad + ATTRIBUTE, attribute);
	if (attribute != PM_ATTR_CLASS_PORT_INFO)
		mad[DATA + PORT_SELECT] = port;
}

void pm_mad_clear(uint8_t mad[PM_MAD_SIZE], uint32_t tid, uint8_t port, uint32_t counters)
{
	uint32_t select = 0;

	PM_FOR_EACH_BIT(id, counters)
		select |= PM_BIT(pm_counters[id].select_bit);
	pm_mad_get(mad, tid, PM_ATTR_COUNTERS, port);
	mad[METHOD] = SET;
	put16(mad + DATA + COUNTER_SELECT, select);
	mad[DATA + COUNTER_SELECT2] = (uint8_t)(select >> 16);
}

uint32_t pm_mad_tid(const uint8_t *mad)
{
	return get32(mad + TID_LOW);
}

enum pm_verdict pm_mad_check(const uint8_t *mad, size_t length, uint16_t attribute)
{
	if (length < PM_MAD_SIZE || mad[CLASS] != PM_MAD_CLASS || mad[METHOD] != GET_RESPONSE)
		return PM_REPLY_BAD;

	uint16_t status = get16(mad + STATUS), answered = get16(mad + ATTRIBUTE);
	uint32_t code = status >> CODE_SHIFT & 7;

	if (status == STATUS_REDIRECT &&
	    (answered == attribute || answered == PM_ATTR_CLASS_PORT_INFO))
		return PM_REPLY_REDIRECT;
	if (answered != attribute || status & STATUS_BUSY)
		return PM_REPLY_BAD;
	if (code && code <= LAST_UNSUPPORTED_CODE)
		return PM_REPLY_UNSUPPORTED;
	return status ? PM_REPLY_BAD : PM_REPLY_GOOD;
}

uint8_t pm_mad_capabilities(const uint8_t *mad)
{
	uint32_t mask = get16(mad + DATA + CAPABILITIES);
	uint32_t mask2 = get32(mad + DATA + CAPABILITIES2) >> 5;
	uint8_t capabilities = 0;

	if (mask & PM_BIT(9))
		capabilities |= PM_CAP_WIDE_DATA | PM_CAP_UNICAST;
	if (mask & PM_BIT(10))
		capabilities |= PM_CAP_WIDE_DATA;
	if (mask & PM_BIT(12))
		capabilities |= PM_CAP_XMIT_WAIT;
	if (mask & PM_BIT(15))
		capabilities |= PM_CAP_QP1_DROPPED;
	if (mask2 & PM_BIT(1) && capabilities & PM_CAP_WIDE_DATA)
		capabilities |= PM_CAP_WIDE_ERRORS | PM_CAP_XMIT_WAIT | PM_CAP_QP1_DROPPED;
	return capabilities;
}

bool pm_mad_redirect(const uint8_t *mad, struct pm_address *address)
{
	const uint8_t *info = mad + DATA;

	address->sl = info[REDIRECT_SL] >> 4;
	address->lid = get16(info + REDIRECT_LID);
	address->pkey = get16(info + REDIRECT_PKEY);
	address->qp = get32(info + REDIRECT_QP) & 0xffffff;
	address->qkey = get32(info + REDIRECT_QKEY);
	/* A GID with no LID would need a path record. */
	return address->lid && address->lid < FIRST_MULTICAST_LID && address->qp;
}

static uint64_t narrow_field(const uint8_t *data, const struct pm_counter *counter)
{
	uint32_t at = counter->narrow_at;

	return get64(data + at / 8) << at % 8 >> (64 - counter->narrow_bits);
}

void pm_mad_sample(const uint8_t *mad, bool wide, uint8_t capabilities, struct pm_sample *sample)
{
	uint32_t from_wide = (capabilities & PM_CAP_WIDE_DATA ? PM_DATA_MASK : 0) |
			     (capabilities & PM_CAP_WIDE_ERRORS ? PM_ALL_MASK : 0);

	sample->wide = wide;
	sample->mask = 0;
	PM_FOR_EACH_BIT(id, wide ? from_wide : PM_ALL_MASK & ~from_wide) {
		const struct pm_counter *counter = &pm_counters[id];

		if (counter->needs & ~capabilities || (!wide && !counter->narrow_bits))
			continue;
		sample->mask |= PM_BIT(id);
		sample->value[id] = wide ? get64(mad + DATA + counter->wide_at) :
					   narrow_field(mad + DATA, counter);
	}
}

uint16_t pm_mad_detail(const uint8_t *mad, uint32_t detail)
{
	return get16(mad + DATA + pm_details[detail].at);
}
