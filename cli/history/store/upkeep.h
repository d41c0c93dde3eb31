/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps the history within its age and its size: summaries, thinning, and the end of the oldest. */
#ifndef CLI_HISTORY_UPKEEP_H
#define CLI_HISTORY_UPKEEP_H

#include "samples.h"

/* A summary holds the samples of one hour of the clock, or of a part of one. */
#define SUMMARY_MS INT64_C(3600000)

struct limits {
	int64_t keep_ms;
	int64_t bytes;
};

/* Before a sample is stored: sums up those before it if that is due. True for a keyframe. */
bool upkeep_before(struct store *store, const struct limits *limits, const struct sample *last,
		   const struct sample *next);

void upkeep_after(struct store *store, const struct limits *limits, int64_t now_ms);

#endif
