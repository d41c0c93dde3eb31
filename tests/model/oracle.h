/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges a manager's totals against the truth. No total may fall or exceed the truth, and one that
 * is not marked must equal it, less these events, which no reader could have seen:
 *
 *  - those that were cleared before the first reading;
 *  - those between a reading and a clear, if we sent a clear (or had planned one, before a crash)
 *    and the next reading is lower;
 *  - those hidden by someone else's clear that was overtaken before the next reading;
 *  - those hidden by our own clear, if a counter of 16 bits or more regrew to exactly its old
 * value.
 *
 * Marked or not, a total must hold all the growth that its readings showed.
 */
#ifndef MODEL_ORACLE_H
#define MODEL_ORACLE_H

#include "fabric.h"

struct oracle;

/* The fabric must have all its nodes by now. */
struct oracle *oracle_create(const struct model_fabric *fabric);
void oracle_destroy(struct oracle *oracle);

/* The copy goes with a snapshot. */
struct oracle *oracle_save(const struct oracle *oracle);

/* Call it after pm_inherit_settle() and before pm_inherit(). "order" compares clear_counters times.
 */
enum oracle_order { ORACLE_OLDER = -1, ORACLE_SAME, ORACLE_NEWER };
void oracle_inherit(struct oracle *oracle, const struct oracle *saved, enum oracle_order order);

void oracle_on_reading(struct oracle *oracle, const struct model_node *node, uint32_t number,
		       const struct model_reading *reading);

/* "after_save" is for a saved copy, whose manager went on to send this clear. */
void oracle_on_clear(struct oracle *oracle, const struct model_node *node, uint32_t number,
		     uint32_t counters, bool after_save);

/* clear_counters, after a judgement of the whole DB. */
void oracle_on_reset(struct oracle *oracle);

/* After pm_db_forget(). */
void oracle_on_forget(struct oracle *oracle, const struct pm_db *db);

/* These return false, with the reason, at the first total that is wrong. */
bool oracle_judge_port(struct oracle *oracle, const struct pm_db *db, const struct model_node *node,
		       uint32_t number, struct pm_error *error);
bool oracle_judge(struct oracle *oracle, const struct pm_db *db, struct pm_error *error);

/* Whether nothing has happened at the port since it was last read. */
bool oracle_is_current(const struct oracle *oracle, const struct model_node *node, uint32_t number);

#endif
