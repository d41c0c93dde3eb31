/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a manager's journal from some point on: each event once, and a gap where any is missing. */
#ifndef CLI_COMMON_FEED_H
#define CLI_COMMON_FEED_H

#include "osmperfmgr/health/journal.h"

#include "source.h"

#define NO_JOURNAL_YET "the manager opens its journal when it is first enabled"

/* How far a reader has come. All zeros is before the first event. */
struct position {
	uint64_t seq;	  /* of the last event that was dealt with; 0 to go by the time */
	uint64_t time_ms; /* of that event; with no seq, the earliest that is wanted */
};

struct feed {
	const struct source *source;
	struct position at;
	/* "at" is already past the entry, and is put back if this returns false. */
	pm_entry_fn *deliver;
	void *context;
	bool never_enabled; /* as of the last read: the manager has no journal yet */
};

/* Asks once, and delivers what is new. False if the journal cannot be had. */
bool feed_read(struct feed *feed, struct pm_error *error);

#endif
