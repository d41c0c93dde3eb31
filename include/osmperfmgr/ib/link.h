/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One end of a cable: its state, width and speed. */
#ifndef OSMPERFMGR_IB_LINK_H
#define OSMPERFMGR_IB_LINK_H

#include "osmperfmgr/util/base.h"

/* PortInfo's PortState. */
enum pm_link_state { PM_LINK_UNKNOWN, PM_LINK_DOWN, PM_LINK_INIT, PM_LINK_ARMED, PM_LINK_ACTIVE };

/* Slowest first. These numbers are in state files. */
enum pm_speed {
	PM_SPEED_UNKNOWN,
	PM_SDR,
	PM_DDR,
	PM_QDR,
	PM_FDR10,
	PM_FDR,
	PM_EDR,
	PM_HDR,
	PM_NDR,
	PM_XDR,
	PM_SPEEDS
};

/* Sites disable speeds, 8x and 12x on purpose, so those count as supported only where enabled. */
struct pm_link {
	uint16_t speeds; /* supported, as PM_BIT(enum pm_speed) */
	uint8_t widths;	 /* supported, as PortInfo's LinkWidthSupported */
	uint8_t state;	 /* enum pm_link_state */
	uint8_t lanes;	 /* 0 if unknown */
	uint8_t speed;	 /* enum pm_speed */
};

/*
 * Decodes a 64-byte PortInfo. "capable" is the PortInfo that holds the capability masks: port 0's
 * on a switch, else the same one. "vendor" is Mellanox's ExtendedPortInfo, or zeros.
 */
struct pm_link pm_link_decode(const uint8_t *info, const uint8_t *capable, const uint8_t *vendor);

/* The best lanes and speed that both ends support, and at least those of "a". */
struct pm_link pm_link_best(const struct pm_link *a, const struct pm_link *b);

/* True if the link is up and runs below pm_link_best(). */
bool pm_link_degraded(const struct pm_link *a, const struct pm_link *b);

/* Bytes per second in one direction, after and before line coding. 0 if down or unknown. */
double pm_link_data_rate(const struct pm_link *link);
double pm_link_signal_rate(const struct pm_link *link);

/* "active", "down"; "EDR". Both give "unknown" for a number that they do not know. */
const char *pm_link_state_name(uint8_t state);
const char *pm_speed_name(uint8_t speed);

#endif
