/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "upstream.h"

#include <string.h>

#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/util/text.h"

#include "../common/clock.h"

/* Refuses an old file, since its manager may be dead. Then makes ports' ages count from now. */
static bool bring_to_present(const struct upstream *upstream, struct pm_db *db,
			     struct pm_error *error)
{
	uint64_t taken_ms = db->stat[PM_STAT_TAKEN_MS], now_ms = (uint64_t)wall_clock_ms();

	if (PM_MAX(now_ms, taken_ms) - PM_MIN(now_ms, taken_ms) > upstream->max_age_ms)
		return pm_fail(error, "%s was not saved within %s of now (--max-age)",
			       upstream->source.file, pm_duration_text(upstream->max_age_ms).text);
	db->stat[PM_STAT_TAKEN_MS] = PM_MAX(now_ms, taken_ms);
	return true;
}

static void log_if_changed(struct upstream *upstream, const struct pm_error *trouble)
{
	pthread_mutex_lock(&upstream->lock);
	if (strcmp(upstream->trouble.text, trouble->text) != 0) {
		upstream->trouble = *trouble;
		fprintf(stderr, "osmperf: %s%s\n", *trouble->text ? "down: " : "up again",
			trouble->text);
	}
	pthread_mutex_unlock(&upstream->lock);
}

struct pm_db *upstream_load(struct upstream *upstream)
{
	struct pm_error trouble = { "" };
	struct pm_db *db = source_load(&upstream->source, &trouble);

	if (db && upstream->source.file && !bring_to_present(upstream, db, &trouble)) {
		pm_db_destroy(db);
		db = NULL;
	}
	if (db) {
		const char *reason = pm_why_not_sweeping(db);

		snprintf(trouble.text, sizeof(trouble.text), "%s", reason ? reason : "");
	}
	log_if_changed(upstream, &trouble);
	return db;
}
