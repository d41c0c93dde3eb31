/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The watch between sweeps: which ports get a glance or a spot poll, and when. */
#ifndef PLUGIN_CORE_SWEEP_WATCH_H
#define PLUGIN_CORE_SWEEP_WATCH_H

#include "port_poll.h"

void pm_watch_free(struct pm_watch *watch);

/* After the DB's generation has changed, which has ended all glances. */
void pm_watch_follow_db(struct pm_round *round);

/* A sweep does all that the watch had planned. Intervals count from its start. */
void pm_watch_sweep_begins(struct pm_round *round);
void pm_watch_sweep_ends(struct pm_round *round);

/* Goes on to the next stage, if it is time. True if it has set PM_PORT_SPOT on some ports. */
bool pm_watch_advance(struct pm_round *round, int64_t next_sweep_us);

/* After a spot poll. It may add one more stage to the interval. */
void pm_watch_spot_poll_ends(struct pm_round *round);

/* When pm_watch_advance() is next due, in mono_us. INT64_MAX if a request must end first. */
int64_t pm_watch_deadline(const struct pm_round *round);

/* Begins the glances at the next node that needs any. False if there is none for now. */
bool pm_watch_next_glance(struct pm_round *round, struct pm_poll *poll);

#endif
