/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prometheus's text format. docs/metrics.md lists the series. */
#ifndef OSMPERFMGR_REPORT_PROMETHEUS_H
#define OSMPERFMGR_REPORT_PROMETHEUS_H

#include "osmperfmgr/db/db.h"

enum pm_metrics_group {
	PM_METRICS_TRAFFIC,
	PM_METRICS_MULTICAST,
	PM_METRICS_CONGESTION,
	PM_METRICS_ERRORS,
	PM_METRICS_DETAILS,
	PM_METRICS_TOPOLOGY,
	PM_METRICS_STATUS,
	PM_METRICS_GROUPS
};

/* Routers count as HCAs: each of their ports has its own GUID and LID too. */
enum pm_metrics_kind { PM_METRICS_SWITCH, PM_METRICS_HCA, PM_METRICS_KINDS };

extern const char *const pm_metrics_groups[PM_METRICS_GROUPS];
extern const char *const pm_metrics_kinds[PM_METRICS_KINDS];

/* Masks of PM_BIT(). The manager's own figures are always written. */
struct pm_metrics_filter {
	uint32_t groups;
	uint32_t kinds;
};

#define PM_METRICS_ALL \
	((struct pm_metrics_filter){ PM_BIT(PM_METRICS_GROUPS) - 1, PM_BIT(PM_METRICS_KINDS) - 1 })

/* A place in the text, for a reader that takes it piece by piece. */
struct pm_metrics;

/*
 * Keeps the DB pointer, which is NULL for a manager that cannot be reached. A manager that is down
 * has no series of ports or nodes. Returns NULL if memory is short.
 */
struct pm_metrics *pm_metrics_open(const struct pm_db *db, struct pm_metrics_filter filter);

/*
 * Writes the next few lines, or none: at most 8 KiB. False, with nothing written, at the end. No
 * other thread may be using the stream.
 */
bool pm_metrics_next(struct pm_metrics *metrics, FILE *out);

void pm_metrics_close(struct pm_metrics *metrics);

/* The whole text. If memory is short it reports the manager as down. */
void pm_format_prometheus(FILE *out, const struct pm_db *db);

#endif
