/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One step of the trace: which of a switch's outputs holds up each port that waits for it. */
#ifndef CLI_CONGESTION_CROSSING_H
#define CLI_CONGESTION_CROSSING_H

#include "traffic.h"

/* A port's part in the waiting. Each number is a port, or NO_PORT. */
struct crossing {
	uint32_t held_by;	/* a port of the switch that it sends to */
	uint32_t first_feeder;	/* of those that it holds up, the one that sends most */
	uint32_t next_feeder;	/* among those with the same held_by */
	uint32_t shared_feeder; /* if it has no other: one that another port holds up too */
	uint32_t streams_to;	/* if it is not seen to wait: the output that its rate points to */
	bool contended; /* it probably holds up ports that have no figure for their waiting */
};

/* One per entry of db->ports, to be freed. NULL if memory is short. */
struct crossing *crossings_match(const struct pm_db *db, const struct sender *senders);

#endif
