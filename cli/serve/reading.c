/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "reading.h"

#include <malloc.h>
#include <stdlib.h>

#include "../common/clock.h"

/* A reading costs 20 times what it took, so that a crowd keeps the manager 5% busy. */
#define COST_FACTOR 20
#define LEAST_COST_MS 100
/* Readings are made on credit up to this much. */
#define CREDIT_MS 3000
#define LONGEST_SHARING_MS 1000

void reading_release(struct reading *reading)
{
	if (!reading || --reading->users)
		return;
	pm_db_destroy(reading->db);
	free(reading);
}

static void read_again(struct readings *readings)
{
	struct reading *reading = calloc(1, sizeof(*reading));

	reading_release(readings->latest);
	readings->latest = reading;
	if (!reading)
		return;
	reading->users = 1;
	reading->began_ms = monotonic_ms();
	reading->db = source_load(&readings->source, &reading->error);

	int64_t now_ms = monotonic_ms();
	int64_t cost_ms = PM_MAX(COST_FACTOR * (now_ms - reading->began_ms), LEAST_COST_MS);

	readings->paid_ms = PM_MIN(PM_MAX(readings->paid_ms, now_ms) + cost_ms,
				   now_ms + CREDIT_MS + LONGEST_SHARING_MS);
}

struct reading *reading_take(struct readings *readings, int64_t came_ms)
{
	pthread_mutex_lock(&readings->lock);
	if (!readings->latest || (readings->latest->began_ms <= came_ms &&
				  readings->paid_ms <= monotonic_ms() + CREDIT_MS))
		read_again(readings);

	struct reading *reading = readings->latest;

	if (reading)
		reading->users++;
	pthread_mutex_unlock(&readings->lock);
	return reading;
}

void readings_rest(struct readings *readings, bool always)
{
	if (pthread_mutex_trylock(&readings->lock))
		return;
	if (readings->latest && (always || readings->paid_ms < monotonic_ms())) {
		reading_release(readings->latest);
		readings->latest = NULL;
		malloc_trim(0);
	}
	pthread_mutex_unlock(&readings->lock);
}
