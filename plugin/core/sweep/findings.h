/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a poll has read, and all that follows from booking it. */
#ifndef PLUGIN_CORE_SWEEP_FINDINGS_H
#define PLUGIN_CORE_SWEEP_FINDINGS_H

#include "round.h"

/* A poll has one of these, and one more before each Set. */
struct pm_finding {
	struct pm_node *node;
	struct pm_port *port;
	int64_t mono_us;
	pm_set then_cleared; /* our Set of these follows it */
	pm_set clear_later;  /* these wait for the pass that clears */
	pm_set reread;	     /* these were in the poll's finding before it, so they give no rate */
	uint32_t tids[PM_ATTRIBUTES];
	uint8_t verdict;    /* on its LID, if it is held: enum pm_lid_verdict */
	bool held;	    /* a reply of its poll may have been another node's */
	bool last;	    /* of its poll */
	bool whole;	    /* and that poll missed nothing */
	bool report_growth; /* as in struct pm_reading */
	bool fell;	    /* something in it did, with no clear of ours */
	struct pm_sample sample;
};

/* Totals, rates, recent growth and the event. False, with nothing booked, if memory is short. */
bool pm_finding_book(struct pm_round *round, const struct pm_finding *finding);

#endif
