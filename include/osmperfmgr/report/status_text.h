/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The manager's figures as the lines of "perfmgr status". */
#ifndef OSMPERFMGR_REPORT_STATUS_TEXT_H
#define OSMPERFMGR_REPORT_STATUS_TEXT_H

#include <stdio.h>

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/db/status.h"

/* One "label : value" line, aligned with the built-in PerfMgr's. */
void pm_status_line(FILE *out, const char *label, const char *format, ...) PM_PRINTF(3, 4);

/* A line for each figure that has a label. */
void pm_status_write(FILE *out, const uint64_t stat[PM_STATS]);

/* A line for each subnet manager that the DB knows. */
void pm_status_write_sms(FILE *out, const struct pm_db *db);

#endif
