/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What readers get of the DB. Each takes the lock itself, and gives NULL if memory is short. */
#ifndef PLUGIN_MANAGER_STORE_READERS_H
#define PLUGIN_MANAGER_STORE_READERS_H

#include "store.h"

/*
 * A copy of the DB with its figures filled in. Without "ports", or before there is a DB, it has
 * only the figures.
 */
struct pm_db *pm_reader_copy(struct pm_manager *manager, bool ports, struct pm_error *error);
void pm_reader_copy_free(struct pm_db *copy);

/* A snapshot. It has a mapping of its own, since malloc() would keep so large a block for good. */
struct pm_encoding {
	size_t size;
	uint64_t serial;
	uint32_t holders;
	uint64_t words[];
};

/* A snapshot begun after this call. Callers that wait at the same time share one. */
struct pm_encoding *pm_encoding_share(struct pm_manager *manager, struct pm_error *error);

/* For the state file. Its "enabled" figure means that hardware clears may follow the save. */
struct pm_encoding *pm_encoding_to_save(struct pm_manager *manager, bool clears_may_follow,
					struct pm_error *error);

/* It may be NULL. */
void pm_encoding_release(struct pm_manager *manager, struct pm_encoding *encoding);

#endif
