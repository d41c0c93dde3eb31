/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a booked reading tells the watch: whether errors go on, and when a counter would fill. */
#ifndef PLUGIN_CORE_SWEEP_WATCH_NOTES_H
#define PLUGIN_CORE_SWEEP_WATCH_NOTES_H

#include "reading.h"

bool pm_has_sum(const struct pm_round *round, const struct pm_node *node);

/* True if no sum can be relied on to tell of the node's ports. */
bool pm_needs_turns(const struct pm_round *round, const struct pm_node *node);

/* The sample's counters that we would clear before they fill. */
pm_set pm_watch_clearable(const struct pm_round *round, const struct pm_sample *sample);

/* The intervals after which its FEC counters must be read again, or 0 if sweeps are enough. */
uint64_t pm_fec_refill_in(const struct pm_round *round, const struct pm_port *port);

/* "interval_ms" is the time in which that growth came, or 0 if it is unknown. */
void pm_watch_note_reading(struct pm_round *round, const struct pm_reading *reading,
			   const struct pm_growth *growth, int64_t interval_ms);

/*
 * True if this reading of a full counter may be only seconds after the one that first found it so.
 * Whoever else clears it must be given a whole period.
 */
static inline bool pm_watch_filled_lately(const struct pm_round *round, const struct pm_port *port)
{
	return round->spot || (round->watch.ports && pm_port_watch(round, port)->filled);
}

#endif
