/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The silences that are in force, a row for each port or node that was named. */
#ifndef OSMPERFMGR_REPORT_SILENCE_LIST_H
#define OSMPERFMGR_REPORT_SILENCE_LIST_H

#include "osmperfmgr/report/table.h"

struct pm_rows pm_silence_rows(const struct pm_db *db);

/* Those rows as a table, for the console. */
void pm_silences_write(FILE *out, const struct pm_db *db);

#endif
