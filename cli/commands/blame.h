/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether some cables would have slowed those who used them in a span, and the worst place. */
#ifndef CLI_COMMANDS_BLAME_H
#define CLI_COMMANDS_BLAME_H

#include "osmperfmgr/db/db.h"

/* Worst last. */
enum guilt {
	GUILT_NONE,
	GUILT_SLIGHT, /* physical errors that raised no alert */
	GUILT_CONGESTION,
	GUILT_FAULT,
};

struct blame {
	enum guilt guilt;
	char where[1280];
	uint32_t cables, unread;
	uint32_t unmeasured; /* cables whose waiting is unknown, or a lower bound */
	bool short_counts;   /* some errors of those cables may be missing */
};

/* "chosen" has a bool per port. */
bool blame_find(struct blame *blame, const struct pm_db *db, const bool *chosen,
		struct pm_error *error);

#endif
