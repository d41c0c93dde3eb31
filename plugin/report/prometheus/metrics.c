/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes the text family by family, as the format demands, and within each port by port. */
#include <stdlib.h>

#include "families.h"
#include "osmperfmgr/health/verdict.h"

struct pm_metrics {
	const struct pm_db *db;
	uint32_t groups;
	struct pm_port_index indexes[PM_METRICS_KINDS];
	bool began;
	enum pm_metrics_kind kind;
	uint32_t next_family;
	struct pm_family family;
	uint32_t entries_left; /* in this family */
};

struct pm_metrics *pm_metrics_open(const struct pm_db *db, struct pm_metrics_filter filter)
{
	struct pm_metrics *metrics = calloc(1, sizeof(*metrics));

	if (!metrics)
		return NULL;
	metrics->db = db;
	metrics->groups = filter.groups;
	if (!db || pm_why_not_sweeping(db))
		return metrics;
	PM_FOR_EACH_BIT(kind, filter.kinds & PM_METRICS_ALL.kinds) {
		if (!pm_port_index_fill(&metrics->indexes[kind], db, kind)) {
			pm_metrics_close(metrics);
			return NULL;
		}
	}
	return metrics;
}

static bool find_family(struct pm_metrics *metrics)
{
	while (!metrics->entries_left && metrics->kind < PM_METRICS_KINDS) {
		if (!pm_family_at(&metrics->family, metrics->next_family++, metrics->db,
				  metrics->kind)) {
			metrics->kind++;
			metrics->next_family = 0;
		} else if (metrics->groups & PM_BIT(metrics->family.group)) {
			metrics->entries_left = metrics->indexes[metrics->kind].count;
		}
	}
	return metrics->entries_left != 0;
}

bool pm_metrics_next(struct pm_metrics *metrics, FILE *out)
{
	const struct pm_port_index *index;

	if (!metrics->began) {
		metrics->began = true;
		pm_metrics_write_health(out, metrics->db);
		return true;
	}
	if (!find_family(metrics))
		return false;
	index = &metrics->indexes[metrics->kind];
	metrics->family.writer.out = out;
	pm_family_write(&metrics->family, &index->entries[index->count - metrics->entries_left--]);
	return true;
}

void pm_metrics_close(struct pm_metrics *metrics)
{
	if (!metrics)
		return;
	for (uint32_t kind = 0; kind < PM_METRICS_KINDS; kind++)
		free(metrics->indexes[kind].entries);
	free(metrics);
}

void pm_format_prometheus(FILE *out, const struct pm_db *db)
{
	struct pm_metrics *metrics = pm_metrics_open(db, PM_METRICS_ALL);

	if (!metrics) {
		pm_metrics_write_health(out, NULL);
		return;
	}
	while (!ferror_unlocked(out) && pm_metrics_next(metrics, out))
		continue;
	pm_metrics_close(metrics);
}
