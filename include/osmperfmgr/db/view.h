/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A port as readers see it. "Now" is the DB's PM_STAT_TAKEN_MS. */
#ifndef OSMPERFMGR_DB_VIEW_H
#define OSMPERFMGR_DB_VIEW_H

#include "osmperfmgr/db/ber.h"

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

/* The same, and whether wait_ticks is above 0, for a walk that needs no more of a view. */
uint64_t pm_port_errors_unviewed(const struct pm_db *db, const struct pm_node *node,
				 const struct pm_port *port);
bool pm_port_waits(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port);

/* As a view's "stale" and "lower_bound". */
bool pm_port_stale(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port);
pm_set pm_port_lower_bounds(const struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port);

/* Stale, and not just waiting for the first sweep since its link came up. */
bool pm_port_overdue(const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port);

/* The error counters whose last reading was the value at which they stick, and pm_fec_full(). */
pm_set pm_port_full(const struct pm_db *db, const struct pm_port *port);

/* The error counters whose recent growth may be too low, because they filled. */
pm_set pm_recent_lower_bounds(const struct pm_port_view *view);

/* The ids of PM_CELL_ALERTS. */
enum { PM_ALERTS_ACTIVE, PM_ALERTS_LOGGED, PM_ALERTS_SILENCED, PM_ALERTS_LOGGED_SILENCED };

/* The port's active alerts, of the kinds that this release knows. */
pm_set pm_port_alerts(const struct pm_port *port);

/*
 * The same, less those whose growth has left the alert window. Only a sweep ends an alert, and a
 * manager that is disabled makes none.
 */
pm_set pm_port_present_alerts(const struct pm_db *db, const struct pm_port *port);

/* "ca", "switch" or "router"; NULL if unknown. */
const char *pm_node_type_name(uint8_t type);

/* False for a peer that is not polled, and for an absent node under perfmgr_rm_nodes. */
bool pm_node_listed(const struct pm_db *db, const struct pm_node *node);

/* True for a port that has been read, or that is cabled and should have been. */
static inline bool pm_port_listed(const struct pm_port *port)
{
	return port->flags & (PM_PORT_SOURCES | PM_PORT_LINKED);
}

bool pm_port_degraded(const struct pm_db *db, const struct pm_port *port);

/*
 * True for exactly one end of each cable, a switch's if there is one. A cable that is down keeps
 * its end until that port is cabled elsewhere.
 */
bool pm_port_leads_cable(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port);

#endif
