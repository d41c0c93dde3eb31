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

/* Adds what "more" states, and fails if the two contradict each other. */
bool rate_add(struct rate *rate, struct rate more);

/* "4x HDR", "4x", "HDR" or "". */
struct pm_short_text rate_text(struct rate rate);

/* From a lane's Gb/s, as in "25.78125 Gbps", "25G" or "10.0 Gbps (FDR10)". 0 if it is unknown. */
uint8_t rate_speed_of_lane(const char *text);

#endif
