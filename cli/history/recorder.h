/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stores a manager's snapshots as samples. Each is stored whole or not at all. */
#ifndef CLI_HISTORY_RECORDER_H
#define CLI_HISTORY_RECORDER_H

#include "osmperfmgr/health/journal.h"
#include "store/loads.h"
#include "store/slots.h"
#include "store/timeline.h"
#include "store/upkeep.h"

struct recorder {
	struct store store;
	struct limits limits;
	uint64_t interval_ms;
	bool interrupted; /* set this when the manager could not be asked */

	/* What the file holds. It is read again after a failure. */
	bool loaded;
	struct sample last;
	struct timeline timeline;
	struct slots slots;
	struct facts stored, now;
	struct pm_db *last_db; /* NULL if this run did not store the last sample */
};

/* recorder_close() must follow, also after a failure. */
bool recorder_open(struct recorder *recorder, const char *path, struct limits limits,
		   uint64_t interval_ms, struct pm_error *error);
void recorder_close(struct recorder *recorder);

/* Call this before storing anything that is dated by this reading of the clock. */
bool recorder_set_clock(struct recorder *recorder, struct clock_reading now,
			struct pm_error *error);

/* Its context is the recorder, and it needs a transaction. */
pm_entry_fn recorder_add_event;

/* Whether a manager with these figures has swept since the last sample, and a new one is due. */
bool recorder_wants(const struct recorder *recorder, const struct pm_db *status);

/* Takes over the DB. The age of old samples is counted back from now_ms. */
bool recorder_add(struct recorder *recorder, struct pm_db *db, int64_t now_ms,
		  struct pm_error *error);

#endif
