/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The job that asks each claimed LID for its port's GUID. */
#ifndef DAEMON_DISCOVER_LIDS_H
#define DAEMON_DISCOVER_LIDS_H

#include <stdio.h>

#include "osmperfmgr/ib/lid_check.h"
#include "window.h"

/* Verdicts are written as they come, in the form that discovery.h gives. */
struct lids {
	const struct pm_lid_claim *claims;
	uint32_t count, asked;
	FILE *out;
};

struct smp_job lids_job(struct lids *lids);

#endif
