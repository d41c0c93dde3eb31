/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Readings of the manager, shared among requests. While requests are few, each gets a reading that
 * began after it came. In a crowd they share the latest, so that the manager is seldom asked.
 */
#ifndef CLI_SERVE_READING_H
#define CLI_SERVE_READING_H

#include <pthread.h>
#include <stdatomic.h>

#include "../common/source.h"

struct reading {
	struct pm_db *db; /* NULL if the manager did not answer */
	struct pm_error error;
	int64_t began_ms;
	atomic_uint users;
};

struct readings {
	struct source source;
	pthread_mutex_t lock; /* guards the rest, and is held while the manager is asked */
	struct reading *latest;
	int64_t paid_ms; /* when the cost of the readings so far will have been waited out */
};

/* For a request that came at this monotonic time. NULL if memory is short. */
struct reading *reading_take(struct readings *readings, int64_t came_ms);

/* Accepts NULL. */
void reading_release(struct reading *reading);

/* Gives the memory back if nobody has asked for a while, or anyway if "always". */
void readings_rest(struct readings *readings, bool always);

#endif
