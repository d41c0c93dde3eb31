/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Turns a manager's totals into growth. Totals also move for other reasons: a clear, a lost state
 * file, a failover. None of those may count, and none may hide what does.
 */
#ifndef CLI_HISTORY_COUNTING_H
#define CLI_HISTORY_COUNTING_H

#include "osmperfmgr/health/view.h"
#include "store/facts.h"

struct last_sample {
	int64_t time_ms;	 /* by the clock as it is now */
	int64_t step_s;		 /* how far the clock has been stepped since */
	bool was_previous_sweep; /* so no sweep went unrecorded */
};

/* Takes a port's totals into its facts. False if counts since the last sample may be missing. */
bool count_port(struct facts *facts, uint32_t slot, const struct pm_db *db,
		const struct pm_port_view *view, struct last_sample last);

#endif
