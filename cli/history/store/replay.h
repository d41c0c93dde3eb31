/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Goes through the samples in order, keeping the facts as they were and adding up the loads. */
#ifndef CLI_HISTORY_REPLAY_H
#define CLI_HISTORY_REPLAY_H

#include "loads.h"
#include "samples.h"

struct replay {
	struct store *store;
	struct sample sample; /* the last one that was applied, or is being */
	struct facts facts;   /* as of that one */
	struct loads loads;   /* over the last replay_through() */

	struct sample next;
	bool observed;
	sqlite3_stmt *rows;
	struct unpacker block;
};

/* Stops before the sample with this id. Failures are the store's, and replay_end() must follow. */
void replay_begin(struct replay *replay, struct store *store, int64_t first_id);
void replay_end(struct replay *replay);

/*
 * Applies the samples up to and including last_id. The observer, which may be NULL, is told all
 * growth, then every fact as of its first sample, and after that each change.
 */
void replay_through(struct replay *replay, int64_t last_id, const struct fact_observer *observer);

#endif
