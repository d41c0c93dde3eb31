/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One step of the trace: which outputs of a switch are roots, and which inputs wait for which. */
#ifndef CLI_CONGESTION_CROSSING_H
#define CLI_CONGESTION_CROSSING_H

#include "traffic.h"

enum confidence { NO_ROOT, POSSIBLE_ROOT, LIKELY_ROOT };

/* How well an output explains an input's waiting, the best first. */
enum fit {
	FIT_SAME_RATE, /* the input's traffic is all that it sends */
	FIT_PLAIN,
	FIT_TAKEN,     /* another input has its rate */
	FIT_BY_VALLEY, /* the route would climb again after it has come down */
	FIT_NONE
};

struct crossing {
	/* The port as an output of its own switch. */
	enum confidence root;
	float passed_through; /* from 0 to 1: how surely one stream is all that it sends */
	bool has_twin;	      /* an input with the same rate waits for it */
	/* As an input of the switch that it sends to. */
	enum fit best_fit;
	uint32_t held_by; /* the first output that fits so well, or NO_PORT */
	bool is_stream;	  /* it does not wait, and an output has its rate */
};

/* One per entry of db->ports, to be freed. NULL if memory is short. */
struct crossing *crossings_find(const struct pm_db *db, const struct sender *senders);

/* True if no other output explains the input's waiting better. Both are ports. */
bool waits_for(const struct sender *senders, const struct crossing *crossings, uint32_t input,
	       uint32_t output);

#endif
