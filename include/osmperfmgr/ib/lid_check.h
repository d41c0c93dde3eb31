/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A PMA's reply does not name its node, so a reading counts only if its LID has not moved. */
#ifndef OSMPERFMGR_IB_LID_CHECK_H
#define OSMPERFMGR_IB_LID_CHECK_H

#include "osmperfmgr/ib/topology.h"

enum pm_lid_verdict {
	PM_LID_UNKNOWN, /* nothing answered there */
	PM_LID_CONFIRMED,
	PM_LID_MOVED, /* another port has it */
};

struct pm_lid_claim {
	uint64_t port_guid; /* a switch's is that of its port 0 */
	uint16_t lid;
	uint8_t verdict; /* enum pm_lid_verdict */
};

/* For claims that are sorted by LID. NULL if there is none. */
struct pm_lid_claim *pm_lid_claim_find(const struct pm_lid_claim *claims, uint32_t count,
				       uint16_t lid);
void pm_lid_claims_sort(struct pm_lid_claim *claims, uint32_t count);

/* Gives sorted claims their verdicts from a topology that was taken after the readings. */
void pm_lid_claims_judge(struct pm_lid_claim *claims, uint32_t count,
			 const struct pm_topology *topology);

#endif
