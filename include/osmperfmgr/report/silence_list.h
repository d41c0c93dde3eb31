/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The silences that are in force, a row for each port or node that was named. */
#ifndef OSMPERFMGR_REPORT_SILENCE_LIST_H
#define OSMPERFMGR_REPORT_SILENCE_LIST_H

#include "osmperfmgr/report/records.h"

void pm_silences_write(FILE *out, const struct pm_db *db);
void pm_silences_write_records(FILE *out, const struct pm_db *db, enum pm_syntax syntax);

#endif
