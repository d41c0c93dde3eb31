/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What all the polls of one manager share. */
#ifndef PLUGIN_CORE_SWEEP_ROUND_H
#define PLUGIN_CORE_SWEEP_ROUND_H

#include "osmperfmgr/sweep/sweep.h"
#include "watch_state.h"

struct pm_reading;

struct pm_round {
	struct pm_db *db;
	const struct pm_config *config;
	const struct pm_observer *observer;
	struct pm_time now; /* with the DB's wall clock */
	enum pm_clear_policy policy;
	uint16_t *pkeys;
	uint32_t pkey_count;
	uint16_t default_pkey_index;
	bool lids_doubted;
	bool spot;	 /* only the ports with PM_PORT_SPOT are read: see pm_sweep_begin_spot() */
	bool first_pass; /* a clear that is wanted later would miss the save */
	bool clears_wanted; /* some port waits for the pass that clears */
	bool save_wanted;   /* and that pass for a save */

	struct pm_watch watch;

	/* See fec_plan.h. */
	int64_t fec_planned_us;
	uint32_t fec_sweeps; /* a healthy port is read in one of so many */

	/* See held.h. */
	struct pm_reading *held;
	uint32_t held_count, held_room;
	uint32_t claimed;	    /* how many of them the running check covers */
	bool second_reading_wanted; /* from ports that have newly failed to answer the check */
	bool move_suspected;	    /* so readings count only if their LIDs are confirmed */
	bool suspicion_settled;	    /* in this sweep, a discovery has ended such a suspicion */
	uint64_t suspected_at;	    /* PM_STAT_DISCOVERIES; the next one ends the suspicion */
};

static inline bool pm_needs_capabilities(const struct pm_round *round, const struct pm_node *node)
{
	return round->config->query_cpi && !(node->flags & PM_NODE_CAPS_FRESH);
}

/* These two are only for a watch that is on. */
static inline struct pm_port_watch *pm_port_watch(const struct pm_round *round,
						  const struct pm_port *port)
{
	return &round->watch.ports[port - round->db->ports];
}

static inline struct pm_node_watch *pm_node_watch(const struct pm_round *round,
						  const struct pm_node *node)
{
	return &round->watch.nodes[node - round->db->nodes];
}

#endif
