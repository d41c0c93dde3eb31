/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What one cable's samples and events say of its part in a job's trouble. */
#ifndef CLI_JOB_EVIDENCE_H
#define CLI_JOB_EVIDENCE_H

#include "incidents.h"

#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/report/humanize.h"

/* Worst last. */
enum guilt {
	GUILT_NONE,
	GUILT_MAYBE,
	GUILT_CONGESTION,
	GUILT_HOST,
	GUILT_FAULT,
};

struct evidence {
	enum guilt guilt;
	bool stayed_up;		    /* so whatever it did, it did only to traffic that it carried */
	const struct pm_node *node; /* the host's adapter or the switch that it is about, or NULL */
	struct pm_short_text what;  /* such as "had 80 errors" */
};

/* For a cable that the job did use. */
struct evidence evidence_of(const struct pm_cable *cable, const struct incidents *incidents);

#endif
