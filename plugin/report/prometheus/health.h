/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The series about the manager itself. */
#ifndef PLUGIN_REPORT_PROMETHEUS_HEALTH_H
#define PLUGIN_REPORT_PROMETHEUS_HEALTH_H

#include "osmperfmgr/db/db.h"

/* With no DB there is only "osmperfmgr_up 0". */
void pm_metrics_write_health(FILE *out, const struct pm_db *db);

#endif
