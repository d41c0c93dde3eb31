/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The rows of the history's table of samples. */
#ifndef CLI_HISTORY_SAMPLES_H
#define CLI_HISTORY_SAMPLES_H

#include "store.h"

/* These bits are in history files. */
enum sample_flag {
	SAMPLE_KEYFRAME = 1 << 0,
	SAMPLE_AFTER_GAP = 1 << 1, /* sweeps since the last sample were not made, or not recorded */
	SAMPLE_INCOMPLETE = 1 << 2, /* some counts since then may be missing */
	SAMPLE_AFTER_LEAP = 1 << 3, /* only the wall clock says that there was a gap */
};

struct sample {
	int64_t id; /* from 1; 0 for none */
	int64_t time_ms, previous_ms;
	int64_t period_ms; /* the usual time between samples */
	uint32_t flags;
	uint64_t manager, sweeps, edition; /* from the manager's status */
};

#define SAMPLE_COLUMNS "id, time_ms, previous_ms, period_ms, flags, manager, sweeps, edition"
#define SAMPLE_FACTS_COLUMN 8

struct sample sample_of_row(sqlite3_stmt *row);

/* The last one at or before this time, and the first one after it. */
struct sample sample_until(struct store *store, int64_t time_ms);
struct sample sample_after(struct store *store, int64_t time_ms);

/* The last keyframe whose id is at most this. */
struct sample keyframe_until(struct store *store, int64_t id);

/* Frees the block. */
void sample_insert(struct store *store, const struct sample *sample, struct bytes *facts);

/* Rounded, as the manager rounds a step of the clock. */
static inline int64_t whole_seconds(int64_t ms)
{
	return (ms + (ms < 0 ? -500 : 500)) / 1000;
}

/* When the next sample is overdue. */
static inline int64_t sample_expiry_ms(const struct sample *sample)
{
	return sample->time_ms + 2 * sample->period_ms + 2000;
}

/* For how long its rates held. */
static inline float sample_weight(const struct sample *sample)
{
	return (float)PM_MAX(PM_MIN(sample->time_ms - sample->previous_ms, sample->period_ms), 1);
}

#endif
