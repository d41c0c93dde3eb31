/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges a manager's totals against the truth. No total may fall or exceed the truth, and one that
 * is not marked must equal it, less these events, which no reader could have seen:
 *
 *  - those that were cleared before the first reading, or between a saved reading of 0 and a
 *    clear_counters, which would have dropped them anyway;
 *  - those between a reading and a clear, if we sent a clear (or had planned one, before a crash)
 *    and the next reading is lower;
 *  - those hidden by someone else's clear that was overtaken before the next reading, unless the
 *    counter was not 0 and a fall of the port's traffic gives the reset away. To a
 *    standby only a 64-bit counter does, since the master clears the others;
 *  - those hidden by our own clear, if a counter of 16 bits or more regrew to exactly its old
 *    value, and that is not 0.
 *
 * Marked or not, a total must hold all the growth that its readings showed.
 */
#ifndef TESTS_MODEL_WORLD_ORACLE_H
#define TESTS_MODEL_WORLD_ORACLE_H

#include "fabric.h"
#include "osmperfmgr/db/db.h"

struct oracle;

/* The fabric must have all its nodes by now. */
struct oracle *oracle_create(const struct model_fabric *fabric);
void oracle_destroy(struct oracle *oracle);

/* The copy goes with a snapshot. */
struct oracle *oracle_save(const struct oracle *oracle);

/* Of the saved state's last clear_counters, against ours. */
enum oracle_order { ORACLE_OLDER = -1, ORACLE_SAME, ORACLE_NEWER };

struct oracle_merge {
	enum oracle_order order;
	bool by_last_clear; /* the later of the two is the one of oracle_on_any_reset() */
	bool loser_cleared; /* the other side has cleared the hardware since */
};

/* Call it after pm_inherit_settle() and before pm_inherit(). */
void oracle_inherit(struct oracle *oracle, const struct oracle *saved, struct oracle_merge merge);

/* When it is booked. The time is that at which it was read. */
void oracle_on_reading(struct oracle *oracle, const struct model_node *node, uint32_t number,
		       const struct model_reading *reading, int64_t mono_ms, bool standby);

/* "after_save" is for a saved copy, whose manager went on to send this clear. */
void oracle_on_clear(struct oracle *oracle, const struct model_node *node, uint32_t number,
		     pm_set counters, bool after_save);

/* clear_counters, after a judgement of the whole DB. */
void oracle_on_reset(struct oracle *oracle);

/* clear_counters on any manager, for every oracle there is. It may be NULL. */
void oracle_on_any_reset(struct oracle *oracle, int64_t mono_ms);

/* After pm_db_forget(). */
void oracle_on_forget(struct oracle *oracle, const struct pm_db *db);

/* These return false, with the reason, at the first total that is wrong. */
bool oracle_judge_port(struct oracle *oracle, const struct pm_db *db, const struct model_node *node,
		       uint32_t number, struct pm_error *error);
bool oracle_judge(struct oracle *oracle, const struct pm_db *db, struct pm_error *error);

/* Whether nothing has happened at the port since it was last read. */
bool oracle_is_current(const struct oracle *oracle, const struct model_node *node, uint32_t number);

#endif
