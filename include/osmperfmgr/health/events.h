/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the core tells of, as it happens. The log and other plugins are readers of these. */
#ifndef OSMPERFMGR_HEALTH_EVENTS_H
#define OSMPERFMGR_HEALTH_EVENTS_H

#include "osmperfmgr/db/ledger.h"

enum pm_event_type {
	PM_EVENT_READING, /* a port's counters have been booked */
	PM_EVENT_ALERT_RAISED,
	PM_EVENT_ALERT_CLEARED,
	PM_EVENT_CLEAR_IGNORED, /* a counter has outlasted several Sets */
	PM_EVENT_OUTSIDE_CLEAR, /* another tool has cleared the port's counters */
	PM_EVENT_LID_MOVED,	/* another port answers at this one's LID */
	PM_EVENT_SWEEP_ENDED,	/* of no port */
	/* Each of these four comes once for a cable, at the end that leads it. */
	PM_EVENT_LINK_DOWN,
	PM_EVENT_LINK_UP,	 /* again, or for the first time */
	PM_EVENT_FORGOTTEN,	 /* it is about to be no longer expected */
	PM_EVENT_RECABLED,	 /* it has come up between other ports than before; see
				    PM_CELL_FORMER_PEER */
	PM_EVENT_NODE_EXPIRED,	 /* after forget_after: its totals are about to be dropped */
	PM_EVENT_NODE_REBOOTED,	 /* once for the node, at a port that shows it */
	PM_EVENT_NODE_REPLACED,	 /* of the old node, at a port whose place another has taken */
	PM_EVENT_CABLE_REPLACED, /* these two have a text */
	PM_EVENT_DOWN_REASON,
};

struct pm_reading_event {
	pm_set counters;		/* those that were read */
	const struct pm_growth *growth; /* at a port's first reading, all that the hardware holds */
	const uint32_t *tids;		/* by attribute, of the requests that it came from */
	uint32_t interval_s;		/* since the last whole reading */
	bool report_growth;		/* it is new, and not from before we watched */
};

/* Valid only during the call, in which the DB has the port, and its present or last peer. */
struct pm_event {
	enum pm_event_type type;
	struct pm_time time;
	uint64_t guid; /* of the node */
	uint8_t number;
	union {
		struct pm_reading_event reading;
		uint32_t alert;	  /* enum pm_alert */
		uint32_t counter; /* enum pm_counter_id */
		uint16_t lid;
		const char *text;
	};
};

/* It is called with the DB in use, so it must not block. */
struct pm_observer {
	void (*event)(void *context, struct pm_db *db, const struct pm_event *event);
	void *context;
};

/* Fills in the event's port. */
static inline void pm_emit(const struct pm_observer *observer, struct pm_db *db,
			   const struct pm_node *node, const struct pm_port *port,
			   struct pm_event *event)
{
	event->guid = node->guid;
	event->number = pm_port_number(db, node, port);
	observer->event(observer->context, db, event);
}

#endif
