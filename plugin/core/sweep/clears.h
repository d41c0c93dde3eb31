/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When to clear a narrow counter, and when to stop trying. */
#ifndef PLUGIN_CORE_SWEEP_CLEARS_H
#define PLUGIN_CORE_SWEEP_CLEARS_H

#include "reading.h"

/*
 * After a reading of these counters, which are of one attribute. Returns those to clear at once,
 * and notes in the reading those that must wait for the pass that clears.
 */
pm_set pm_clears_plan(struct pm_round *round, struct pm_reading *reading, pm_set counters,
		      bool second_pass);

/* A Set of these is about to be sent. */
void pm_clears_count_try(struct pm_round *round, struct pm_port *port, pm_set counters);

/* These have been seen to fall, so they do clear. */
void pm_clears_note_falls(struct pm_port *port, pm_set counters);

/* After the reading that follows a Set of these. */
void pm_clears_report(struct pm_round *round, const struct pm_reading *reading, pm_set counters);

#endif
