/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What every format says of a tree. */
#ifndef CLI_CONGESTION_SUMMARY_H
#define CLI_CONGESTION_SUMMARY_H

#include "osmperfmgr/report/humanize.h"

#include "trees.h"

/* A host that feeds a tree, over one port or several. */
struct feeding_host {
	const struct pm_node *node;
	const char *name;
	char guid[sizeof("0x") + 16];
	double bytes; /* a second, to any destination */
	bool unsure;
};

struct summary {
	const struct forest *forest;
	const struct tree *tree;
	struct pm_port_view root;
	double bytes, utilisation;  /* from the root to its peer; negative if unknown */
	double worst_stall;	    /* of the ports whose tick is known; negative if none waits */
	struct feeding_host *hosts; /* the one that sends most first; to be freed */
	uint32_t host_count;
	double host_bytes;
};

bool summarise(struct summary *summary, const struct forest *forest, const struct tree *tree,
	       struct pm_error *error);

/* "slow_host", and "slow host". */
const char *cause_name(enum cause cause);
const char *cause_words(enum cause cause);

/* "4.17GB/s, stalled 66%", "4.17GB/s, waits 12.5M ticks/s", or only the rate. */
struct pm_short_text human_branch(const struct forest *forest, const struct branch *branch);

/* "at TIME", or "from TIME to TIME" for a span of the history. */
struct pm_short_text human_when(const struct forest *forest);

/* So that no output takes what we could not see for calm. "" if we saw every switch port. */
struct pm_short_text human_blind_spots(const struct forest *forest);

#endif
