/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The table of cables, the same on the console and in the client. */
#ifndef OSMPERFMGR_REPORT_CABLE_TABLE_H
#define OSMPERFMGR_REPORT_CABLE_TABLE_H

#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/report/table.h"

enum pm_cable_column {
	PM_COLUMN_PORT,
	PM_COLUMN_PEER,
	PM_COLUMN_LINK,
	PM_COLUMN_LOAD,
	PM_COLUMN_WAIT, /* or BER, when sorting by that */
	PM_COLUMN_RECENT,
	PM_COLUMN_TOTAL,
	PM_COLUMN_STATE,
	PM_CABLE_COLUMNS
};

/* A struct pm_cable for each place in the ranking. Notes say what is wrong, and at which end. */
struct pm_rows pm_cable_rows(const struct pm_ranking *ranking);

/* The lines below that table. */
void pm_cables_footer(FILE *out, const struct pm_ranking *ranking);

/* The whole table, for the console. A limit of 0 is none. Writes nothing when it fails. */
bool pm_cables_write(FILE *out, const struct pm_db *db, const char *sort, uint32_t limit,
		     struct pm_error *error);

#endif
