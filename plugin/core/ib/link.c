/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/ib/link.h"

/* Byte offsets in PortInfo and in Mellanox's ExtendedPortInfo. */
enum {
	CAPABILITIES_BITS_8_TO_15 = 22,
	WIDTH_ENABLED = 29,
	WIDTH_SUPPORTED = 30,
	WIDTH_ACTIVE = 31,
	SPEED_SUPPORTED_AND_STATE = 32,
	SPEED_ACTIVE_AND_ENABLED = 35,
	SPEED_EXT2 = 56,
	CAPABILITIES2_BITS_8_TO_15 = 60,
	SPEED_EXT = 62,
	SPEED_EXT_ENABLED = 63,
	VENDOR_SUPPORTED = 7,
	VENDOR_ENABLED = 11,
	VENDOR_ACTIVE = 15,
};

enum { WIDTH_1X = 0x01, WIDTH_4X = 0x02, WIDTH_8X = 0x04, WIDTH_12X = 0x08, WIDTH_2X = 0x10 };
enum { UP_TO_4X = WIDTH_1X | WIDTH_2X | WIDTH_4X };

/* LinkSpeedExtEnabled's value for "none", which is no mask. */
enum { EXT_SPEEDS_DISABLED = 30 };

/* XDR in LinkSpeedExtSupported2 and LinkSpeedExtEnabled2. */
enum { XDR_SUPPORTED_AND_ENABLED = 0x08 | 0x01 };

enum { HAS_EXT_SPEEDS = 0x40, HAS_CAPABILITIES2 = 0x80, HAS_XDR = 0x18 };

static const struct {
	const char *name;
	double data, signal; /* Gb/s per lane */
} speeds[PM_SPEEDS] = {
	{ "unknown", 0, 0 },	 { "SDR", 2, 2.5 },	   { "DDR", 4, 5 },
	{ "QDR", 8, 10 },	 { "FDR10", 10, 10.3125 }, { "FDR", 14.0625 * 64 / 66, 14.0625 },
	{ "EDR", 25, 25.78125 }, { "HDR", 50, 53.125 },	   { "NDR", 100, 106.25 },
	{ "XDR", 200, 212.5 },
};

static uint8_t most_lanes(uint32_t widths)
{
	if (widths & (WIDTH_12X | WIDTH_8X))
		return widths & WIDTH_12X ? 12 : 8;
	if (widths & (WIDTH_4X | WIDTH_2X))
		return widths & WIDTH_4X ? 4 : 2;
	return widths & WIDTH_1X;
}

static uint8_t fastest(uint32_t mask)
{
	mask &= PM_BIT(PM_SPEEDS) - 1;
	return mask ? (uint8_t)(31 - __builtin_clz(mask)) : PM_SPEED_UNKNOWN;
}

struct pm_link pm_link_decode(const uint8_t *info, const uint8_t *capable, const uint8_t *vendor)
{
	uint32_t supported =
		(info[SPEED_SUPPORTED_AND_STATE] >> 4 & info[SPEED_ACTIVE_AND_ENABLED] & 7U)
		<< PM_SDR;
	uint32_t active = (info[SPEED_ACTIVE_AND_ENABLED] >> 4 & 7U) << PM_SDR;
	bool extended = (info[SPEED_EXT_ENABLED] & 0x1f) != EXT_SPEEDS_DISABLED;
	struct pm_link link = { .widths = info[WIDTH_SUPPORTED] & (info[WIDTH_ENABLED] | UP_TO_4X),
				.state = info[SPEED_SUPPORTED_AND_STATE] & 0xf };

	if (vendor[VENDOR_SUPPORTED] & vendor[VENDOR_ENABLED] & 1)
		supported |= PM_BIT(PM_FDR10);
	if (vendor[VENDOR_ACTIVE] & 1 && active == PM_BIT(PM_QDR))
		active = PM_BIT(PM_FDR10);
	if (capable[CAPABILITIES_BITS_8_TO_15] & HAS_EXT_SPEEDS) {
		if (extended)
			supported |= (info[SPEED_EXT] & info[SPEED_EXT_ENABLED] & 0xfU) << PM_FDR;
		active |= (uint32_t)(info[SPEED_EXT] >> 4) << PM_FDR;
	}
	if (capable[CAPABILITIES_BITS_8_TO_15] & HAS_CAPABILITIES2 &&
	    (capable[CAPABILITIES2_BITS_8_TO_15] & HAS_XDR) == HAS_XDR) {
		if (extended &&
		    (info[SPEED_EXT2] & XDR_SUPPORTED_AND_ENABLED) == XDR_SUPPORTED_AND_ENABLED)
			supported |= PM_BIT(PM_XDR);
		if ((info[SPEED_EXT2] & 0x60) == 0x20)
			active |= PM_BIT(PM_XDR);
	}
	link.speeds = (uint16_t)supported;
	/* A port that is down goes on reporting a width and a speed. */
	if (link.state > PM_LINK_DOWN) {
		link.lanes = most_lanes(info[WIDTH_ACTIVE]);
		link.speed = fastest(active);
	}
	return link;
}

struct pm_link pm_link_best(const struct pm_link *a, const struct pm_link *b)
{
	struct pm_link best = *a;

	best.lanes = PM_MAX(a->lanes, most_lanes(a->widths & b->widths));
	best.speed = PM_MAX(a->speed, fastest(a->speeds & b->speeds));
	return best;
}

bool pm_link_degraded(const struct pm_link *a, const struct pm_link *b)
{
	return a->lanes && a->speed &&
	       (a->lanes < most_lanes(a->widths & b->widths) ||
		a->speed < fastest(a->speeds & b->speeds));
}

static uint8_t known_speed(uint8_t speed)
{
	return speed < PM_SPEEDS ? speed : PM_SPEED_UNKNOWN;
}

double pm_link_data_rate(const struct pm_link *link)
{
	return speeds[known_speed(link->speed)].data * link->lanes * 1e9 / 8;
}

double pm_link_signal_rate(const struct pm_link *link)
{
	return speeds[known_speed(link->speed)].signal * link->lanes * 1e9 / 8;
}

const char *pm_link_state_name(uint8_t state)
{
	static const char *const names[] = { "unknown", "down", "init", "armed", "active" };

	return names[state < PM_ARRAY_SIZE(names) ? state : PM_LINK_UNKNOWN];
}

const char *pm_speed_name(uint8_t speed)
{
	return speeds[known_speed(speed)].name;
}
