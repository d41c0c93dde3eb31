/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The table of cables, the same on the console and in the client. */
#ifndef OSMPERFMGR_REPORT_CABLE_TABLE_H
#define OSMPERFMGR_REPORT_CABLE_TABLE_H

#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/util/page.h"

enum pm_cable_column {
	PM_COLUMN_PORT,
	PM_COLUMN_PEER,
	PM_COLUMN_LINK,
	PM_COLUMN_LOAD,
	PM_COLUMN_WAIT,
	PM_COLUMN_RECENT,
	PM_COLUMN_TOTAL,
	PM_COLUMN_STATE,
	PM_CABLE_COLUMNS
};

enum pm_column_kind { PM_NAMES, PM_WORDS, PM_FIGURES };

struct pm_column {
	const char *heading;
	enum pm_column_kind kind;
};

extern const struct pm_column pm_cable_columns[PM_CABLE_COLUMNS];

/* When sorting by raw bit error rate, that takes the place of WAIT. */
struct pm_column pm_cable_column(enum pm_cable_column id, enum pm_cable_sort sort);

void pm_cable_cells(struct pm_short_text cells[PM_CABLE_COLUMNS], const struct pm_cable *cable);

/* Lines that say what is wrong, and at which end. None for a cable that never had a fault. */
void pm_cable_notes(struct pm_page *out, uint32_t width, const struct pm_db *db,
		    const struct pm_cable *cable);
void pm_cables_footer(FILE *out, const struct pm_db *db, const struct pm_ranking *ranking);

/* The whole table, through plain stdio. A limit of 0 is none. Writes nothing when it fails. */
bool pm_cables_write(FILE *out, const struct pm_db *db, const char *sort, uint32_t limit,
		     struct pm_error *error);

#endif
