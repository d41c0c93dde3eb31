/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The series about the manager itself. */
#ifndef OSMPERFMGR_METRICS_HEALTH_H
#define OSMPERFMGR_METRICS_HEALTH_H

#include "osmperfmgr/db.h"

/* With no DB there is only "osmperfmgr_up 0". */
void pm_metrics_write_health(FILE *out, const struct pm_db *db);

#endif
