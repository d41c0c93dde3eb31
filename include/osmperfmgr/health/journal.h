/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A bounded list of events, and its encoding in a file and on the socket: see docs/events.md.
 * When it is full, the kind of event that takes the most room loses its oldest.
 */
#ifndef OSMPERFMGR_HEALTH_JOURNAL_H
#define OSMPERFMGR_HEALTH_JOURNAL_H

#include <stdio.h>

#include "osmperfmgr/util/base.h"

#define PM_JOURNAL_BYTES (UINT64_C(4) << 20)

/* The event that stands for others that may be missing. */
#define PM_GAP_EVENT "gap"

/* The only one that has a value. */
#define PM_RAISED_EVENT "alert_raised"

#define PM_CLEARED_EVENT "alert_cleared"

/* The history tells a flap from a reboot by these. */
#define PM_LINK_DOWN_EVENT "link_down"
#define PM_LINK_UP_EVENT "link_up"
#define PM_REBOOTED_EVENT "node_rebooted"

/* The last line of a journal that lacks nothing. */
#define PM_JOURNAL_END "end\n"

/* What is not known is a NULL text, or a GUID of 0. */
struct pm_journal_port {
	const char *name, *node_type;
	uint64_t guid;
	uint8_t number;
};

struct pm_journal_entry {
	uint64_t seq, time_ms;
	uint64_t value; /* of an alert that is raised; otherwise 0 */
	const char *event, *alert, *severity, *description;
	bool silenced;
	struct pm_journal_port end[2]; /* the port, and its peer */
};

struct pm_journal;

/* NULL if memory is short. */
struct pm_journal *pm_journal_create(uint64_t next_seq);
void pm_journal_destroy(struct pm_journal *journal);

/* The seq that the next event will get. */
uint64_t pm_journal_next(const struct pm_journal *journal);

/* The time of the newest event that made room for another; 0 if none has. */
uint64_t pm_journal_dropped_ms(const struct pm_journal *journal);

/* Gives the entry the next seq. If memory is short that seq stays unused, which shows as a gap. */
void pm_journal_add(struct pm_journal *journal, const struct pm_journal_entry *entry);

/* Skips to this seq, unless the journal is past it. */
void pm_journal_skip_to(struct pm_journal *journal, uint64_t seq);

/*
 * Moves the events of "newer" to the end of the journal, and destroys it. They are numbered anew,
 * or keep their numbers: then the journal first drops any of its own that are as high.
 */
void pm_journal_absorb(struct pm_journal *journal, struct pm_journal *newer, bool renumber);

/* The entry is valid only during the call. Returning false ends the walk. */
typedef bool pm_entry_fn(void *context, const struct pm_journal_entry *entry);

/* Oldest first. False if the walk was ended. */
bool pm_journal_each(const struct pm_journal *journal, pm_entry_fn *visit, void *context);

/* The seq that the last "count" events come after. */
uint64_t pm_journal_before_last(const struct pm_journal *journal, uint64_t count);

/*
 * An encoding is the heading, then events, then PM_JOURNAL_END if it is whole. The heading of NULL
 * reads back as a journal that has not begun.
 */
void pm_journal_write_heading(FILE *out, const struct pm_journal *journal);
void pm_journal_write_after(FILE *out, const struct pm_journal *journal, uint64_t seq);

/*
 * Leaves out damaged lines. *whole is false if there were any, or if the end is missing. NULL with
 * the reason, and with errno EBADMSG if this is no journal that we can read.
 */
struct pm_journal *pm_journal_read(FILE *in, bool *whole, struct pm_error *error);

/* The same for an encoding in memory, which must be whole. */
struct pm_journal *pm_journal_decode(char *text, size_t size, struct pm_error *error);

/* False for the answer of a manager that has never been enabled. */
static inline bool pm_journal_has_begun(const struct pm_journal *journal)
{
	return pm_journal_next(journal) > 1;
}

#define PM_JOURNAL_SUFFIX ".events"

/* The journal's place beside a state file. False if that does not fit. */
bool pm_journal_path(char *path, size_t size, const char *state_file);

#endif
