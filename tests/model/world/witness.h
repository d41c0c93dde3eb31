/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Watches what a manager sends and books, and puts it to the oracle. */
#ifndef TESTS_MODEL_WORLD_WITNESS_H
#define TESTS_MODEL_WORLD_WITNESS_H

#include "world.h"

#define REPLIES_KEPT 512

void trace(const struct manager *manager, const char *format, ...) PM_PRINTF(2, 3);
void require(const struct manager *manager, bool holds, const char *rule);

/* Judges every total. */
void witness_totals(struct manager *manager);

/* Before the manager has it. Returns its record, or NULL if it is no reply to a Get. */
struct reply_seen *witness_reply(struct manager *manager, struct model_mad *mad);

/* "fresh" is the reply that has just been handed over, or NULL. */
void witness_clear(struct manager *manager, struct model_mad *mad, struct reply_seen *fresh);

/* For struct pm_observer, with the manager as its context. */
void witness_event(void *context, struct pm_db *db, const struct pm_event *event);

#endif
