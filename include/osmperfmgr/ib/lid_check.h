/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A PMA's reply does not name its node, so a reading counts only if its LID has not moved. */
#ifndef OSMPERFMGR_IB_LID_CHECK_H
#define OSMPERFMGR_IB_LID_CHECK_H

#include "osmperfmgr/util/base.h"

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

#endif
