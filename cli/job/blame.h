/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Weighs the evidence of all the cables that a job's run used, and names the worst place. */
#ifndef CLI_JOB_BLAME_H
#define CLI_JOB_BLAME_H

#include "../routes/paths.h"
#include "evidence.h"

struct blame {
	enum guilt guilt;
	char where[1280];
	char host[512]; /* one that failed as well, beside a fault of the fabric; or "" */
	uint32_t cables, unread;
	uint32_t unmeasured; /* cables whose waiting is unknown, or a lower bound */
	bool short_counts;   /* some errors of those cables may be missing */
};

/* "chosen" has a bool per port, for the cables of any use. */
bool blame_find(struct blame *blame, const struct paths *paths, const bool *chosen,
		const struct incidents *incidents, struct pm_error *error);

#endif
