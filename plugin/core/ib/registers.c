/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/registers.h"

#include <stdio.h>
#include <string.h>

/* Byte offsets in a MAD. A register follows the word that numbers its block, which is always 0. */
enum { CLASS = 1, METHOD = 3, STATUS, TID_LOW = 12, ATTRIBUTE = 16, MODIFIER = 20, REGISTER = 36 };

enum { GET = 0x01, GET_RESPONSE = 0x81 };
enum { GENERAL_INFO = 0x17, ACCESS_REGISTER = 0x51 };
enum { PMLP = 0x5002, PLIB = 0x500a, PDDR = 0x5031, FORE = 0x9007, MTMP = 0x900a };
enum { STATUS_BUSY = 0x01, STATUS_BAD_PARAMETER = 0x1c };

#define BY_NUMBER (UINT32_C(1) << 14)
#define IN_MICROWATTS (UINT32_C(1) << 29)

/* No register but PDDR is longer than this. */
#define SHORT_REGISTER 0x40

#define MOST_LANES 8

/* A request has nothing but these and its port, so it can set no bit that clears or resets. */
static const struct {
	uint32_t id, second_word;
} pages[PM_PAGES] = {
	[PM_PAGE_MODULE] = { PDDR, IN_MICROWATTS | 3 },
	[PM_PAGE_DOWN] = { PDDR, 6 },
	[PM_PAGE_ADVICE] = { PDDR, 1 },
	[PM_PAGE_LANES] = { PMLP, 0 },
	[PM_PAGE_HEAT] = { MTMP, 0 },
	[PM_PAGE_FANS] = { FORE, 0 },
	[PM_PAGE_PORT_MAP] = { PLIB, 0 },
};

static uint16_t get16(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

static uint32_t get32(const uint8_t *at)
{
	return (uint32_t)get16(at) << 16 | get16(at + 2);
}

static void put32(uint8_t *at, uint32_t word)
{
	for (uint32_t i = 0; i < 4; i++)
		at[i] = (uint8_t)(word >> (24 - 8 * i));
}

static bool is_of_port(uint8_t page)
{
	return pages[page].id == PDDR || pages[page].id == PLIB || pages[page].id == PMLP;
}

void pm_register_get(uint8_t mad[PM_MAD_SIZE], uint32_t tid, struct pm_register_ask ask)
{
	memset(mad, 0, PM_MAD_SIZE);
	put32(mad, 1U << 24 | PM_VENDOR_CLASS << 16 | PM_MAD_CLASS_VERSION << 8 | GET);
	put32(mad + TID_LOW, tid);
	mad[ATTRIBUTE + 1] = ask.page == PM_PAGE_DEVICE ? GENERAL_INFO : ACCESS_REGISTER;
	put32(mad + MODIFIER, pages[ask.page].id);
	if (is_of_port(ask.page))
		put32(mad + REGISTER, (uint32_t)ask.port << 16 | (ask.by_number ? BY_NUMBER : 0));
	put32(mad + REGISTER + 4, pages[ask.page].second_word);
}

static const uint8_t *register_of(const struct pm_register_reply *reply)
{
	return reply->data + REGISTER - PM_REPLY_AT;
}

/* What follows PDDR's two words of indexes. */
static const uint8_t *page_of(const struct pm_register_reply *reply)
{
	return register_of(reply) + 8;
}

/* Up to a NUL, and without spaces at its ends. False, with "", if it is not printable. */
static bool get_text(char *text, const uint8_t *at, size_t size)
{
	size = strnlen((const char *)at, size);
	*text = '\0';
	for (size_t i = 0; i < size; i++)
		if (at[i] < ' ' || at[i] > '~')
			return false;
	for (; size && *at == ' '; size--)
		at++;
	while (size && at[size - 1] == ' ')
		size--;
	*(char *)mempcpy(text, at, size) = '\0';
	return true;
}

bool pm_decode_device(struct pm_device_facts *device, const struct pm_register_reply *reply)
{
	static const struct {
		uint16_t id;
		const char *name;
	} models[] = { { 4115, "ConnectX-4" }, { 4119, "ConnectX-5" },	 { 4123, "ConnectX-6" },
		       { 4129, "ConnectX-7" }, { 4131, "ConnectX-8" },	 { 52000, "Switch-IB" },
		       { 54000, "Quantum" },   { 53000, "Switch-IB 2" }, { 54002, "Quantum-2" },
		       { 54004, "Quantum-3" } };
	const uint8_t *info = reply->data;

	*device = (struct pm_device_facts){ 0 };
	if (reply->outcome != PM_ANSWERED || !get_text(device->psid, info + 0x30, 16))
		return false;
	snprintf(device->model, sizeof(device->model), "device %u", get16(info + 2));
	for (size_t i = 0; i < PM_ARRAY_SIZE(models); i++)
		if (models[i].id == get16(info + 2))
			snprintf(device->model, sizeof(device->model), "%s", models[i].name);
	if (get32(info + 0x44))
		snprintf(device->firmware, sizeof(device->firmware), "%u.%u.%04u",
			 get32(info + 0x44), get32(info + 0x48), get32(info + 0x4c));
	device->offers_registers = get32(info + 0x80) >> 20 & 1;
	return true;
}

/* A device that has no sensor gives 0, and one that is in a rack is neither frozen nor on fire. */
static int16_t degrees(const uint8_t *at, int32_t steps, bool is_limit)
{
	int32_t hundredths = (int16_t)get16(at) * 100 / steps;

	if (hundredths < -5000 || hundredths > 15000 || (!hundredths && !is_limit))
		return PM_NO_FIGURE;
	return (int16_t)hundredths;
}

/* libm would add to a disabled opensm, so this sums the series of the logarithm. */
static int16_t dbm_of(uint32_t microwatts)
{
	double rest = microwatts, decades = -3, sum = 0;

	/* As others show a lane that is dark. */
	if (!microwatts)
		return -4000;
	for (; rest > 3; decades++)
		rest /= 10;

	double ratio = (rest - 1) / (rest + 1), power = ratio;

	for (uint32_t n = 1; n < 20; n += 2, power *= ratio * ratio)
		sum += power / n;

	double hundredths = 1000 * (decades + 2 * sum / 2.302585093);

	return (int16_t)(hundredths + (hundredths < 0 ? -0.5 : 0.5));
}

static int16_t power_of(const uint8_t *at, bool in_dbm)
{
	if (!in_dbm)
		return dbm_of(get16(at));
	return (int16_t)(PM_MAX(PM_MIN((int16_t)get16(at), 40), -40) * 100);
}

/* Old firmware gives whole dBm whatever is asked. Only then is a low limit negative. */
static void get_light(struct pm_light *light, const uint8_t *lanes, const uint8_t *limits,
		      uint16_t map)
{
	bool in_dbm = (int16_t)get16(limits + 2) < 0;
	struct pm_limits range = { power_of(limits + 2, in_dbm), power_of(limits, in_dbm) };

	if (range.low >= range.high)
		return;
	light->limits = range;
	for (size_t lane = 0; lane < PM_MODULE_LANES; lane++, map >>= 4)
		if ((map & 0x0f) < MOST_LANES)
			light->lane[lane] = power_of(&lanes[(size_t)2 * (map & 0x0f)], in_dbm);
}

void pm_module_drop_figures(struct pm_module *module)
{
	module->heat = (struct pm_heat){ PM_NO_FIGURE, { PM_NO_FIGURE, PM_NO_FIGURE } };
	module->rx.limits = module->heat.limits;
	for (uint32_t lane = 0; lane < PM_MODULE_LANES; lane++)
		module->rx.lane[lane] = PM_NO_FIGURE;
	module->tx = module->rx;
}

static uint16_t length_dm(uint8_t length, uint8_t identifier)
{
	static const uint16_t scales[] = { 1, 10, 100, 1000 };
	bool is_cmis = (identifier >= 5 && identifier <= 8) || identifier == 10;

	return (uint16_t)(is_cmis ? (length & 0x3f) * scales[length >> 6] : length * 10);
}

static void get_figures(struct pm_module *module, const uint8_t *page, uint16_t map)
{
	enum { HEAT = 1 << 0, TX = 1 << 2, RX = 1 << 3 };
	uint8_t monitored = page[0x9e] ? page[0x9e] : HEAT | TX | RX;
	struct pm_limits limits = { degrees(page + 0x82, 256, true),
				    degrees(page + 0x80, 256, false) };

	if (monitored & HEAT)
		module->heat.now = degrees(page + 0x4c, 256, false);
	if (limits.low < limits.high)
		module->heat.limits = limits;
	if (monitored & RX)
		get_light(&module->rx, page + 0x50, page + 0x88, map);
	if (monitored & TX)
		get_light(&module->tx, page + 0x60, page + 0x8c, map);
}

bool pm_decode_module(struct pm_module *module, const struct pm_register_reply *reply,
		      uint16_t lane_map)
{
	const uint8_t *page = page_of(reply);
	struct pm_module found = { .type = page[4] >> 4 };

	pm_module_drop_figures(&found);
	*module = found;
	module->type = PM_MODULE_UNKNOWN;
	if (reply->outcome != PM_ANSWERED || found.type > PM_UNPLUGGED)
		return false;

	/* A module may have rubbish in one text. In two, it is the reply that is wrong. */
	int32_t sound_texts = get_text(found.vendor, page + 0x14, 16) +
			      get_text(found.part, page + 0x24, 16) +
			      get_text(found.serial, page + 0x3c, 16);

	if (sound_texts < 2)
		return false;
	found.length_dm = length_dm(page[5], page[6]);
	/* Firmware may still hold what it read from the last one. */
	if (found.type == PM_UNPLUGGED) {
		module->type = PM_UNPLUGGED;
		return true;
	}
	if (found.type == PM_ACTIVE_CABLE || found.type == PM_TRANSCEIVER)
		get_figures(&found, page, lane_map);
	*module = found;
	return true;
}

bool pm_lanes_in_doubt(const struct pm_register_reply *module, uint32_t lanes, bool is_up)
{
	enum { QSFP_DD = 6, OSFP = 8 };
	const uint8_t *page = page_of(module);
	size_t all = page[6] == QSFP_DD || page[6] == OSFP ? MOST_LANES : PM_MODULE_LANES;
	uint8_t type = module->outcome == PM_ANSWERED ? page[4] >> 4 : PM_MODULE_UNKNOWN;

	/* The lanes of a link that is up have light. */
	for (size_t lane = lanes; lane < all; lane++)
		if (!is_up || get16(page + 0x50 + 2 * lane) || get16(page + 0x60 + 2 * lane))
			return type == PM_ACTIVE_CABLE || type == PM_TRANSCEIVER;
	return false;
}

bool pm_decode_down(struct pm_last_down *down, const struct pm_register_reply *reply)
{
	enum { REMOTE = 100 };
	const uint8_t *page = page_of(reply);
	uint32_t side = page[3] & 0x0f, local = get32(page + 4), overall = get32(page + 12);

	*down = (struct pm_last_down){ 0 };
	if (reply->outcome != PM_ANSWERED || side > PM_SIDE_REMOTE || (local | overall) > UINT8_MAX)
		return false;
	down->reason = (uint8_t)(overall > REMOTE ? overall - REMOTE : overall ? overall : local);
	down->side = down->reason ? (uint8_t)side : PM_SIDE_UNKNOWN;
	return true;
}

bool pm_decode_advice(struct pm_advice *advice, const struct pm_register_reply *reply)
{
	*advice = (struct pm_advice){ 0 };
	if (reply->outcome != PM_ANSWERED ||
	    !get_text(advice->text, page_of(reply) + 12, sizeof(advice->text) - 1))
		return false;
	advice->code = get16(page_of(reply) + 6);
	return true;
}

/* Such a register has no text to show that it is sound, but the rest of the reply stays zeros. */
static bool is_short_register(const struct pm_register_reply *reply)
{
	for (const uint8_t *at = register_of(reply) + SHORT_REGISTER;
	     at != reply->data + PM_REPLY_SIZE; at++)
		if (*at)
			return false;
	return reply->outcome == PM_ANSWERED;
}

bool pm_decode_heat(struct pm_heat *heat, const struct pm_register_reply *reply)
{
	const uint8_t *sensor = register_of(reply);

	*heat = (struct pm_heat){ PM_NO_FIGURE, { PM_NO_FIGURE, PM_NO_FIGURE } };
	if (!is_short_register(reply) || get16(sensor + 2) & 0xfff)
		return false;
	heat->now = degrees(sensor + 6, 8, false);
	heat->limits.high = degrees(sensor + 14, 8, false);
	return true;
}

bool pm_decode_fans(uint16_t *out_of_range, const struct pm_register_reply *reply)
{
	bool sound = is_short_register(reply);

	*out_of_range = sound ? get16(register_of(reply)) | get16(register_of(reply) + 4) : 0;
	return sound;
}

uint16_t pm_decode_lanes(const struct pm_register_reply *reply)
{
	const uint8_t *mapping = register_of(reply);
	uint16_t map = PM_NO_LANES;

	if (!is_short_register(reply) || mapping[3] > MOST_LANES)
		return PM_NO_LANES;
	for (size_t lane = PM_MIN(mapping[3], PM_MODULE_LANES); lane--;)
		map = (uint16_t)(map << 4 | (mapping[5 + 4 * lane] & 0x0f));
	return map;
}

bool pm_decode_port_map(uint8_t *number, const struct pm_register_reply *reply)
{
	uint32_t port = get16(register_of(reply) + 2) & 0x3ff;
	bool sound = is_short_register(reply) && port <= UINT8_MAX;

	*number = sound ? (uint8_t)port : 0;
	return sound;
}

static bool makes_sense(const struct pm_register_reply *reply, uint8_t page)
{
	switch (page) {
	case PM_PAGE_DEVICE:
		return pm_decode_device(&(struct pm_device_facts){ 0 }, reply);
	case PM_PAGE_MODULE:
		return pm_decode_module(&(struct pm_module){ 0 }, reply, PM_FIRST_LANES);
	case PM_PAGE_LANES:
		return pm_decode_lanes(reply) != PM_NO_LANES;
	case PM_PAGE_DOWN:
		return pm_decode_down(&(struct pm_last_down){ 0 }, reply);
	case PM_PAGE_ADVICE:
		return pm_decode_advice(&(struct pm_advice){ 0 }, reply);
	case PM_PAGE_HEAT:
		return pm_decode_heat(&(struct pm_heat){ 0 }, reply);
	case PM_PAGE_FANS:
		return pm_decode_fans(&(uint16_t){ 0 }, reply);
	default:
		return pm_decode_port_map(&(uint8_t){ 0 }, reply);
	}
}

void pm_register_judge(struct pm_register_reply *reply, struct pm_register_ask ask,
		       const uint8_t mad[PM_MAD_SIZE], uint32_t length)
{
	uint16_t status = get16(mad + STATUS);
	uint8_t sent[PM_MAD_SIZE];

	*reply = (struct pm_register_reply){ .outcome = status & STATUS_BUSY ? PM_BUSY :
							status == STATUS_BAD_PARAMETER ?
									       PM_BAD_PARAMETER :
									       PM_REFUSED };
	if (status)
		return;
	pm_register_get(sent, 0, ask);
	reply->outcome = PM_ANSWERED;
	if (length == PM_MAD_SIZE)
		memcpy(reply->data, mad + PM_REPLY_AT, PM_REPLY_SIZE);
	if (length != PM_MAD_SIZE || mad[CLASS] != PM_VENDOR_CLASS || mad[METHOD] != GET_RESPONSE ||
	    get16(mad + ATTRIBUTE) != get16(sent + ATTRIBUTE) ||
	    get32(mad + MODIFIER) != pages[ask.page].id ||
	    (is_of_port(ask.page) && mad[REGISTER + 1] != ask.port) ||
	    (pages[ask.page].id == PDDR && mad[REGISTER + 7] != sent[REGISTER + 7]) ||
	    !makes_sense(reply, ask.page))
		reply->outcome = PM_GARBLED;
}
