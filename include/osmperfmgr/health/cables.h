/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cables: both ends of a link as one thing, ranked so that the worst comes first. */
#ifndef OSMPERFMGR_HEALTH_CABLES_H
#define OSMPERFMGR_HEALTH_CABLES_H

#include "osmperfmgr/db/view.h"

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

#endif
