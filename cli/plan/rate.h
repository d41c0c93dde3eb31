/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A link's width and speed, as people and ibnetdiscover write them. */
#ifndef CLI_PLAN_RATE_H
#define CLI_PLAN_RATE_H

#include "osmperfmgr/ib/link.h"
#include "osmperfmgr/report/humanize.h"

/* Each is 0 where it is not stated. */
struct rate {
	uint8_t lanes;
	uint8_t speed; /* enum pm_speed */
};

/*
 * "4xHDR", "4x HDR", "4x", "x4", "4", "HDR", "HDR100" or "". It adds to what the rate has already,
 * and fails if it contradicts that.
 */
bool rate_parse(struct rate *rate, const char *text);

/* The same for two rates. */
bool rate_add(struct rate *rate, struct rate more);

/* "4x HDR", "4x", "HDR" or "". */
struct pm_short_text rate_text(struct rate rate);

/* Reads a number from 1 to 254, with a spreadsheet's ".0". Returns 0 if there is none. */
uint8_t take_small_number(const char **text);

#endif
