/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port as readers see it. "Now" is the DB's PM_STAT_TAKEN_MS. */
#ifndef OSMPERFMGR_HEALTH_VIEW_H
#define OSMPERFMGR_HEALTH_VIEW_H

#include "osmperfmgr/db/quality.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/port_alerts.h"
#include "osmperfmgr/signal/ber.h"

struct pm_port_view {
	const struct pm_db *db; /* NULL for pm_unknown_port */
	const struct pm_node *node;
	const struct pm_port *port;
	const char *name;
	/* The present peer if the port has PM_PORT_LINKED, else the last one. NULL if none. */
	const struct pm_node *peer_node;
	const char *peer_name;
	uint8_t number, peer_number;
	bool stale;
	bool degraded;
	bool wait_filled;  /* XmitWait filled, so wait_ticks and stall are lower bounds */
	bool data_filled;  /* likewise, for the bytes per second and utilisation */
	int8_t worst_lane; /* of raw_ber: from 0, or PM_NO_LANE */
	int64_t age_ms;	   /* since it was last read; -1 if never */
	pm_set known; /* the counters with totals that the device has, and that have been read */
	pm_set lower_bound; /* the totals that may be too low */
	pm_set alerts;	    /* of enum pm_alert; not PM_ALERT_SILENT, which is the node's */
	uint64_t total[PM_COUNTERS];  /* of a detail, the hardware's value */
	uint64_t recent[PM_COUNTERS]; /* growth of the error counters in the alert window */
	uint64_t recent_errors;	      /* their sum */
	uint64_t flaps;		      /* times that this end went down in the alert window */
	/* Per second, between the last two readings; negative if unknown. */
	double xmit_bytes, rcv_bytes, wait_ticks;
	double utilisation; /* of the busier direction, 0 to 1; negative if unknown */
	double stall;	    /* the share of time that it waited to send; negative if unknown */
	double raw_ber;	    /* of what it receives; negative if unknown. ber.h has more. */
};

void pm_port_view(struct pm_port_view *view, const struct pm_db *db, const struct pm_node *node,
		  const struct pm_port *port);

/* A port of which nothing is known. */
extern const struct pm_port_view pm_unknown_port;

/* The sum of a port's error totals. */
uint64_t pm_port_errors(const struct pm_port_view *view);

/* The error counters whose recent growth may be too low, because they filled. */
pm_set pm_recent_lower_bounds(const struct pm_port_view *view);

/*
 * How much the port waits to send, to sort by; negative if unknown. Stalls of 1% and more come
 * first. Ticks of an unknown length may be any share, so they follow, ahead of the stalls that are
 * known to be small.
 */
double pm_waiting_rank(const struct pm_port_view *view);

#endif
