/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fetches the DB for a scrape, and refuses one that is too old to pass as the present. */
#ifndef CLI_EXPORT_UPSTREAM_H
#define CLI_EXPORT_UPSTREAM_H

#include <pthread.h>

#include "../common/source.h"

struct upstream {
	struct source source;
	uint64_t max_age_ms; /* of a state file */
	pthread_mutex_t lock;
	struct pm_error trouble; /* the last reason printed; empty while the manager is up */
};

/*
 * The DB, for pm_db_destroy(), or NULL. Says on stderr why the manager is down, once for each
 * change. Any thread may call it.
 */
struct pm_db *upstream_load(struct upstream *upstream);

#endif
