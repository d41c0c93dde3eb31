/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How often each link went down in a span. As in the present, a reboot's downs do not count. */
#ifndef CLI_HISTORY_SPAN_DOWNS_H
#define CLI_HISTORY_SPAN_DOWNS_H

#include "coverage.h"
#include "osmperfmgr/db/db.h"

/* Where a slot is in the span's DB. Both are NULL if it is not there. */
struct place {
	struct pm_node *node;
	struct pm_port *port;
};

struct down {
	uint64_t count;
	int64_t time_ms;
	uint32_t slot;
};

/* The growth of link_downed, in order of time. All zeros is an empty one. */
struct downs {
	struct down *each; /* to be freed */
	size_t count, room;
	bool failed;
};

void downs_add(struct downs *downs, uint32_t slot, uint64_t count, int64_t time_ms);

/* Adds these and the link_down events to the DB's recent counts, less those of reboots. */
void downs_apply(const struct downs *downs, struct pm_db *db, const struct place *place_of,
		 struct store *store, const struct coverage *coverage);

#endif
