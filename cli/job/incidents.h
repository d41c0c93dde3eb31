/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the events say happened to each link and node during a job's run. */
#ifndef CLI_JOB_INCIDENTS_H
#define CLI_JOB_INCIDENTS_H

#include "../history/coverage.h"
#include "slurm.h"

enum link_note {
	LINK_DOWN_OTHERWISE = 1 << 0, /* before or after the run, which its samples may count too */
	LINK_DOWN_AFTERWARDS = 1 << 1,
	LINK_CAME_BACK = 1 << 2, /* after down_ms, and a sweep since would have shown a reboot */
};

enum node_fate { NODE_FINE, NODE_LOST, NODE_RESTARTED };

struct incidents {
	/* Per port, the same at both ends. */
	int64_t *down_ms; /* when it first went down during the run, or 0 */
	int64_t *back_ms;
	uint8_t *notes; /* enum link_note */
	uint8_t *fate;	/* per node: enum node_fate */
};

/* incidents_free() follows, also if the store has failed. */
void incidents_find(struct incidents *incidents, struct store *store, const struct pm_db *db,
		    const struct job_run *run, const struct coverage *coverage);
void incidents_free(struct incidents *incidents);

#endif
