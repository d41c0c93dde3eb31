/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cables: both ends of a link as one thing, ranked so that the worst comes first. */
#ifndef OSMPERFMGR_HEALTH_CABLES_H
#define OSMPERFMGR_HEALTH_CABLES_H

#include "osmperfmgr/health/verdict.h"

/* By alerts and recent physical errors, by waiting, by utilisation, by raw bit error rate. */
enum pm_cable_sort { PM_BY_ERRORS, PM_BY_CONGESTION, PM_BY_LOAD, PM_BY_BER, PM_CABLE_SORTS };

/* Worst last. A cable has the worst that applies. */
enum pm_condition {
	PM_CABLE_OK,
	PM_CABLE_SM, /* the cable is sound, and the SM on it has an alert */
	PM_CABLE_STALE,
	PM_CABLE_INACTIVE,
	PM_CABLE_STUCK,
	PM_CABLE_ALARM, /* of its module, or of the switch that it stands for */
	PM_CABLE_MISWIRED,
	PM_CABLE_DEGRADED,
	PM_CABLE_ERRORS,
	PM_CABLE_FLAPPING,
	PM_CABLE_DOWN,
	PM_CONDITIONS
};

struct pm_cable {
	/*
	 * The leading end first. Of an end that is now cabled elsewhere, nothing is known. A port
	 * that is in trouble stands for a cable even if it has never had a peer.
	 */
	struct pm_port_view end[2];
	uint64_t recent; /* errors at both ends in the alert window, and flaps that none counted */
	uint64_t total;	 /* errors at both ends ever */
	uint64_t flaps;	 /* that no reboot explains */
	/* Of "recent": physical errors, flaps, and the growth of other counters that alert. */
	uint64_t faults;
	struct pm_port_verdict alerts; /* of both ends */
	bool degraded;
	bool lost;	       /* with a switch */
	bool in_switch_errors; /* its switch's alert stands for its errors */
	bool swapped;	       /* its adapter and another of that host are on each other's rails */
	bool trouble_silenced; /* it is stale or inactive, and a silence covers that */
	double utilisation;    /* of the worse end; negative if unknown */
	enum pm_condition condition;
	enum pm_cable_sort sort; /* of the ranking that it is in */
};

/* A cable's place in a ranking: where to find it, and the keys that it is sorted by. */
struct pm_ranked {
	uint32_t node, port; /* indexes of the leading end */
	double figure;	     /* what the sort asks for: faults, waiting, load or raw BER */
	uint64_t total;	     /* errors at both ends ever */
	float raw_ber;	     /* of the worse end */
	uint8_t urgency;
	uint8_t condition;
	bool degraded;
};

struct pm_ranking {
	const struct pm_db *db;
	enum pm_cable_sort sort;
	struct pm_ranked *worst; /* worst first; to be freed */
	uint32_t count;
	uint32_t cables; /* that were chosen */
	uint32_t bad;	 /* of those, the ones that are not ok, less the next */
	uint32_t folded;
};

struct pm_cable_query {
	enum pm_cable_sort sort;
	uint32_t limit;	    /* 0 for all */
	const bool *chosen; /* per port, and one end chooses a cable; NULL for all */
	bool only_bad;
	bool fold_lost; /* only count the cables that a lost switch took with it */
};

/* NULL and "" mean errors. */
bool pm_cable_sort_parse(const char *name, enum pm_cable_sort *sort, struct pm_error *error);
const char *pm_cable_sort_name(enum pm_cable_sort sort);
const char *pm_condition_name(enum pm_condition condition);

/*
 * By errors, the cables with alerts come first, then the others that are not ok, each by their
 * faults. Then come hosts that are off, silenced cables, and those that are ok, by lifetime errors.
 * The other sorts break their ties in this way.
 */
bool pm_cables_find(struct pm_ranking *ranking, const struct pm_db *db,
		    const struct pm_cable_query *query, struct pm_error *error);

/* The end with the higher raw bit error rate. */
const struct pm_port_view *pm_cable_noisier_end(const struct pm_cable *cable);

/* With this end first. */
void pm_cable_at(struct pm_cable *cable, const struct pm_db *db, const struct pm_node *node,
		 const struct pm_port *port);

void pm_cable_view(struct pm_cable *cable, const struct pm_ranking *ranking, uint32_t row);

#endif
