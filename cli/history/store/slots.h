/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each port that was ever recorded has a slot: its place in every block. Nodes have names. */
#ifndef CLI_HISTORY_SLOTS_H
#define CLI_HISTORY_SLOTS_H

#include "osmperfmgr/db/db.h"
#include "store.h"

struct slot {
	uint64_t guid; /* of the node */
	uint32_t slot;
	uint8_t number;
};

/* All zeros is an empty one. */
struct slots {
	struct slot *sorted; /* as a DB's ports are; to be freed */
	uint32_t count;
};

uint32_t slots_count(struct store *store);
bool slots_read(struct slots *slots, struct store *store);

/* NULL if that port has none. */
const struct slot *slot_find(const struct slots *slots, uint64_t guid, uint8_t number);

/* The slot of each of the DB's ports, to be freed. Stores those that are new. NULL on failure. */
uint32_t *slots_assign(struct slots *slots, struct store *store, const struct pm_db *db);

/* Stores the names that have changed. "known" is the DB of the last sample, or NULL. */
void names_write(struct store *store, const struct pm_db *db, const struct pm_db *known,
		 int64_t sample);

/* Finds the names of many nodes as of one sample. To be finalized. */
sqlite3_stmt *names_query(struct store *store, int64_t sample);

/* Valid until the next call. */
const char *name_of(struct store *store, sqlite3_stmt *query, uint64_t guid);

#endif
