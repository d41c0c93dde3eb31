/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/pma.h"

#include <endian.h>
#include <string.h>

#include "osmperfmgr/ib/link.h"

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
enum { PORT_SELECT = 1 };
enum {
	FEC_COUNTER_SELECT = 8,
	FEC_PAST_FOUR_LANES = 28, /* of error detection, which only the older layout has */
	FEC_CORRECTED_BY_LANE = 44,
	FEC_UNCORRECTABLE_BY_LANE = 92, /* likewise */
	FEC_OF_PORT = 140,		/* only under RS-FEC */
	FEC_END = 152
};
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
	if (attribute != PM_CLASS_PORT_INFO)
		mad[DATA + PORT_SELECT] = port;
}

void pm_mad_clear(uint8_t mad[PM_MAD_SIZE], uint32_t tid, uint8_t port, pm_set counters)
{
	const struct pm_counter *first = &pm_counters[__builtin_ctzll(counters)];

	pm_mad_get(mad, tid, pm_attributes[first->attribute].id, port);
	mad[METHOD] = SET;
	if (pm_attributes[first->attribute].clear == PM_CLEAR_ALL)
		memset(mad + DATA + first->select_at / 8, UINT8_MAX, sizeof(uint64_t));
	PM_FOR_EACH_BIT(id, counters)
		mad[DATA + pm_counters[id].select_at / 8] |= 0x80 >> pm_counters[id].select_at % 8;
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

	if (status == STATUS_REDIRECT && (answered == attribute || answered == PM_CLASS_PORT_INFO))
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

	if (mask & PM_BIT(8))
		capabilities |= PM_CAP_ALL_PORTS;
	if (mask & PM_BIT(9))
		capabilities |= PM_CAP_WIDE_DATA | PM_CAP_UNICAST;
	if (mask & PM_BIT(10))
		capabilities |= PM_CAP_WIDE_DATA;
	if (mask & PM_BIT(12))
		capabilities |= PM_CAP_XMIT_WAIT;
	if (mask & PM_BIT(14))
		capabilities |= PM_CAP_FEC;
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

static bool zeros(const uint8_t *mad, uint32_t from, uint32_t to)
{
	for (uint32_t at = DATA + from; at < DATA + to; at++)
		if (mad[at])
			return false;
	return true;
}

bool pm_mad_blank(const uint8_t *mad)
{
	return zeros(mad, PORT_SELECT + 1, PM_MAD_SIZE - DATA);
}

static inline uint64_t field(const uint8_t *mad, uint32_t at, uint32_t bits)
{
	/* Eight bytes are read at once, so those of a field at the very end begin earlier. */
	uint32_t byte = PM_MIN(DATA + at / 8U, PM_MAD_SIZE - 8U);

	return get64(mad + byte) << (DATA * 8 + at - byte * 8) >> (64 - bits);
}

/* Returns its bit for "zeros". Traffic is seldom 0, and FEC counts may yet be found elsewhere. */
static inline pm_set take(struct pm_sample *sample, uint32_t id, uint64_t value)
{
	sample->value[id] = value;
	return value ? 0 : PM_BIT(id) & ~PM_TRAFFIC_SET & ~PM_FEC_SET;
}

/* Every reply comes through here, so each row becomes code with its offsets as constants. */
#define TAKE(x, id, class, in, offset, width, needs, ...) \
	if (counters & PM_BIT(id)) \
		found_zero |= \
			take(sample, id, \
			     attribute == (in) ? \
				     field(mad, offset, width) : \
				     get64(mad + DATA + \
					   (struct pm_counter){ .name = __VA_ARGS__ }.wide_at));

void pm_mad_sample(const uint8_t *mad, uint32_t attribute, uint8_t capabilities,
		   struct pm_sample *sample)
{
	pm_set counters = pm_attribute_counters(attribute, capabilities), found_zero = 0;

	PM_COUNTER_TABLE(TAKE, )
	sample->counters = counters;
	sample->wide = attribute == PM_PORT_COUNTERS_EXTENDED ? counters : 0;
	sample->zeros = found_zero;
}

/* Some agents answer any attribute with PortCounters, which ends where the FEC counters begin. */
static bool holds_fec_counters(const uint8_t *mad)
{
	return zeros(mad, PORT_SELECT + 1, FEC_COUNTER_SELECT) &&
	       zeros(mad, FEC_END, PM_MAD_SIZE - DATA) &&
	       (zeros(mad, FEC_PAST_FOUR_LANES, FEC_CORRECTED_BY_LANE) ||
		!zeros(mad, FEC_CORRECTED_BY_LANE, FEC_END));
}

/* It sticks as a counter of 32 bits would. */
static uint64_t sum_of_lanes(const uint8_t *mad, uint32_t from)
{
	uint64_t sum = 0;

	for (size_t lane = 0; lane < PM_MOST_LANES; lane++)
		sum += get32(mad + DATA + from + lane * sizeof(uint32_t));
	return PM_MIN(sum, UINT32_MAX);
}

bool pm_mad_sample_lanes(const uint8_t *mad, uint8_t speed, struct pm_sample *sample)
{
	for (size_t lane = 0; lane < PM_MOST_LANES; lane++)
		sample->lane[lane] =
			get32(mad + DATA + FEC_CORRECTED_BY_LANE + lane * sizeof(uint32_t));
	/* HDR and faster always run RS-FEC. Below that, only the port's own counts show it. */
	if (speed < PM_HDR && zeros(mad, FEC_OF_PORT, FEC_END)) {
		sample->value[PM_FEC_CORRECTED] = sum_of_lanes(mad, FEC_CORRECTED_BY_LANE);
		sample->value[PM_FEC_UNCORRECTABLE] = sum_of_lanes(mad, FEC_UNCORRECTABLE_BY_LANE);
	}
	return holds_fec_counters(mad);
}
