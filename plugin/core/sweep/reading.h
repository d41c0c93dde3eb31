/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What one poll has read from a port. Booking it updates the port's totals, rates and events. */
#ifndef PLUGIN_CORE_SWEEP_READING_H
#define PLUGIN_CORE_SWEEP_READING_H

#include "round.h"

/* A poll makes one reading at its end, and one more before each Set. */
struct pm_reading {
	struct pm_node *node;
	struct pm_port *port;
	int64_t mono_us;
	pm_set then_cleared; /* Our Set of these counters follows this reading. */
	pm_set clear_later;  /* These counters wait for the pass that clears. */
	pm_set reread;	     /* This poll has read these counters before, so they give no rate. */
	uint32_t tids[PM_ATTRIBUTES];
	uint8_t verdict;    /* The check of a held reading's LID gave this enum pm_lid_verdict. */
	bool trusted;	    /* It is the port's own, as far as that check can tell. */
	bool held;	    /* One of the poll's replies may have come from another node. */
	bool last;	    /* The poll ends with this reading. */
	bool whole;	    /* The poll has ended, and has missed nothing. */
	bool report_growth; /* The growth is new, and not from before we watched. */
	bool fell;	    /* A counter fell, and we had not cleared it. */
	struct pm_sample sample;
};

/*
 * Updates the port's totals, rates and recent growth, and emits the event. If memory is short, it
 * books nothing and returns false.
 */
bool pm_reading_book(struct pm_round *round, const struct pm_reading *reading);

#endif
