/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cables: both ends of a link as one thing, ranked so that the worst comes first. */
#ifndef OSMPERFMGR_CABLES_H
#define OSMPERFMGR_CABLES_H

#include "osmperfmgr/phrases.h"

/* By recent errors and flaps, by XmitWait rate, by utilisation. */
enum pm_cable_sort { PM_BY_ERRORS, PM_BY_CONGESTION, PM_BY_LOAD, PM_CABLE_SORTS };

/* Worst last. A cable has the worst that applies. */
enum pm_condition {
	PM_CABLE_OK,
	PM_CABLE_STALE,
	PM_CABLE_INACTIVE,
	PM_CABLE_DEGRADED,
	PM_CABLE_ERRORS,
	PM_CABLE_FLAPPING,
	PM_CABLE_DOWN,
	PM_CONDITIONS
};

struct pm_cable {
	/* The leading end first. Of an end that is now cabled elsewhere, nothing is known. */
	struct pm_port_view end[2];
	uint64_t recent; /* errors at both ends in the alert window, and flaps that none counted */
	uint64_t total;	 /* errors at both ends ever */
	uint64_t flaps;
	double wait_ticks, utilisation; /* of the worse end; negative if unknown */
	enum pm_condition condition;
};

struct pm_ranked {
	double figure;
	uint64_t total;
	uint32_t node, port; /* indexes of the leading end */
	uint8_t condition;
	bool degraded;
};

struct pm_ranking {
	struct pm_ranked *best; /* to be freed */
	uint32_t count;
	uint32_t cables; /* in the fabric */
};

/* NULL and "" mean errors. */
bool pm_cable_sort_parse(const char *name, enum pm_cable_sort *sort, struct pm_error *error);
const char *pm_cable_sort_name(enum pm_cable_sort sort);
const char *pm_condition_name(enum pm_condition condition);

/*
 * The first "limit" cables, or all for 0. Ties go to degraded links, then to others that are not
 * ok, then to lifetime errors.
 */
bool pm_cables_rank(struct pm_ranking *ranking, const struct pm_db *db, enum pm_cable_sort sort,
		    uint32_t limit, struct pm_error *error);
void pm_cable_view(struct pm_cable *cable, const struct pm_db *db, const struct pm_ranked *ranked);

/* The table of cables, the same on the console and in the client. */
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

void pm_cable_cells(struct pm_phrase cells[PM_CABLE_COLUMNS], const struct pm_cable *cable);

/* Lines that say what is wrong, and at which end. None for a cable that never had a fault. */
void pm_cable_notes(FILE *out, uint32_t width, const struct pm_db *db,
		    const struct pm_cable *cable);
void pm_cables_footer(FILE *out, const struct pm_db *db, const struct pm_ranking *ranking);

/* The whole table, through plain stdio. A limit of 0 is none. Writes nothing when it fails. */
bool pm_cables_write(FILE *out, const struct pm_db *db, const char *sort, uint32_t limit,
		     struct pm_error *error);

#endif
