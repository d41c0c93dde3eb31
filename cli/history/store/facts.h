/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that is known of each port but its load, as numbers that seldom change. A sample stores
 * those that have changed, and a keyframe all that are not 0.
 */
#ifndef CLI_HISTORY_FACTS_H
#define CLI_HISTORY_FACTS_H

#include "block.h"

/* These numbers are in history files; docs/history.md says what each holds. */
enum fact {
	FACT_PRESENT,
	FACT_NODE,
	FACT_LEFT_S,
	FACT_PEER,
	FACT_LINK,
	FACT_LID,
	FACT_PORT_GUID,
	FACT_FLAGS,
	FACT_STALE,
	FACT_ALERTS,
	FACT_PORT_SILENCES,
	FACT_NODE_SILENCES,
	FACT_DOWN_S,
	FACT_LOWER_BOUNDS,
	FACT_BER,
	FACT_LANES,
	FACT_COUNTED,
	FACT_CLEAR_ID,
	FACT_CLEARED_MS,
	FACT_RESET_S,
	FACT_INCOMPLETE,
	FACT_FILLED,
	FACT_CLOCK_MS, /* in slot 0 only */
	FACT_IN_SWITCH_ERRORS,
	FACT_EFFECTIVE_BER = 26,
	FACT_MODULE_HEAT, /* these three grow as things get worse */
	FACT_RX_LOSS,
	FACT_TX_LOSS,
	/* Each of these is followed by one for each further counter. */
	FACT_GROWTH = 1 * PM_SET_SIZE, /* in this sample alone; it adds to the total */
	FACT_TOTAL = 2 * PM_SET_SIZE,
	FACT_LOST = 3 * PM_SET_SIZE,	       /* by the total, which may yet regain it */
	FACT_RECENT_AT_LOSS = 4 * PM_SET_SIZE, /* see newest_slice() in counting.c */
	FACTS = 5 * PM_SET_SIZE
};

static inline bool fact_is_growth(uint32_t fact)
{
	return fact >= FACT_GROWTH && fact < FACT_TOTAL;
}

/* All zeros is an empty one. */
struct facts {
	uint64_t *column[FACTS]; /* by slot; NULL while all are 0 */
	uint32_t slots;
	bool failed; /* memory has run short */
};

static inline uint64_t fact_of(const struct facts *facts, uint32_t fact, uint32_t slot)
{
	return facts->column[fact] ? facts->column[fact][slot] : 0;
}

/* The counter's bit if this growth is a lower bound. A block sets FACT_LOWER_BOUNDS first. */
static inline pm_set growth_lower_bound(const struct facts *facts, uint32_t fact, uint32_t slot)
{
	return fact_of(facts, FACT_LOWER_BOUNDS, slot) & PM_BIT(fact - FACT_GROWTH);
}

void fact_set(struct facts *facts, uint32_t fact, uint32_t slot, uint64_t value);

/* Makes room for at least so many slots. */
bool facts_widen(struct facts *facts, uint32_t slots);

/* Makes every fact 0, and gives back the memory. */
void facts_clear(struct facts *facts);

/* Encodes the changes from "stored" to "now", applies them, and resets the growth in "now". */
bool facts_encode(struct facts *stored, struct facts *now, struct bytes *block);

struct fact_observer {
	void (*changed)(void *context, uint32_t fact, uint32_t slot, uint64_t value);
	void *context;
};

/* Applies a block. The observer may be NULL. False if the block is damaged. */
bool facts_decode(struct facts *facts, struct unpacker *block,
		  const struct fact_observer *observer);

/* Tells of every fact that is not 0. */
void facts_each(const struct facts *facts, const struct fact_observer *observer);

#endif
