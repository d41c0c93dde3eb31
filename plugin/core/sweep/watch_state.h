/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the watch remembers. It is only hints: to lose any of it delays a reading, and no more. */
#ifndef PLUGIN_CORE_SWEEP_WATCH_STATE_H
#define PLUGIN_CORE_SWEEP_WATCH_STATE_H

#include "osmperfmgr/db/db.h"

/* Intervals from one glance at a port that no sum covers to the next, at the least. */
#define PM_WATCH_TURN 6

struct pm_port_watch {
	uint16_t refill_in;    /* intervals until a counter must be read again; 0 for never */
	uint8_t unsettled : 3; /* intervals for which its cable is glanced at in each */
	bool glance_now : 1;
	bool glance_in_turn : 1;
	bool read_now : 1;
	bool read_to_clear : 1;
	bool sped_up : 1; /* a glance has found more growth than its last rate promised */

	/* Since the last sweep. */
	bool filled : 1;
	bool change_seen : 1; /* of its link, which then was as was_up says */
	bool was_up : 1;
};

struct pm_node_watch {
	uint32_t errors; /* a checksum of those in its last sum; 0 if there were none */
	uint8_t rest;	 /* intervals for which it is left alone, after a glance failed */
	bool sum_due : 1;
	bool sum_failed : 1;  /* since the last sweep */
	bool sum_unclear : 1; /* the last one could have hidden something */
	bool sum_frozen : 1;  /* it has not moved since a sweep found errors that it had missed */
};

/* The work of an interval, in order. A spot poll may follow each stage. */
enum pm_watch_stage { PM_WATCH_IDLE, PM_WATCH_URGENT, PM_WATCH_IN_TURN };

/* When requests are short, each of these leaves one interval's worth more to those before it. */
enum pm_watch_priority { PM_TO_READ, PM_TO_GLANCE, PM_TO_KEEP_UP };

struct pm_watch {
	struct pm_port_watch *ports; /* NULL while it is off */
	struct pm_node_watch *nodes;
	uint32_t port_count, node_count;
	pm_set errors; /* the counters that are worth a reading as soon as they move */

	int64_t interval_began_us, rested_us, stage_began_us;
	uint32_t since_turn;		 /* in intervals */
	uint32_t turn;			 /* PM_WATCH_TURN, or as many more as the budget needs */
	int64_t credit, income, paid_us; /* in requests; the income is an interval's */

	enum pm_watch_stage stage;
	uint32_t cursor, turn_cursor; /* the next node of each stage */
	uint32_t nodes_left;	      /* in this stage */
	uint32_t glances;	      /* under way */
	bool unreviewed;  /* a spot poll has ended, and the alerts wait for the interval's others */
	bool second_look; /* is wanted, at the switches of a cable that is about to alert */
	uint8_t second_looks; /* in this interval */
	bool allowed, links_changed;
};

static inline bool pm_watch_affords(const struct pm_watch *watch, enum pm_watch_priority priority)
{
	return watch->credit > (int64_t)priority * watch->income;
}

#endif
