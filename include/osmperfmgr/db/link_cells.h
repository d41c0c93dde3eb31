/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The cells that remember what happened to a port's link. Each "when" is 0 or wall seconds. */
#ifndef OSMPERFMGR_DB_LINK_CELLS_H
#define OSMPERFMGR_DB_LINK_CELLS_H

#include "osmperfmgr/db/db.h"

/* These numbers are in state files. Kinds up to 47 are kept for this list. */
enum pm_link_cell_kind {
	PM_CELL_ALERT_SINCE = 32, /* per alert: enum pm_alert_origin, and when it was raised */
	PM_CELL_DOWN,		  /* 1, and when its cable was found down */
	PM_CELL_FORGOTTEN,   /* the GUID of the peer that is no longer expected, and since when */
	PM_CELL_LINK_NOTES,  /* enum pm_link_note */
	PM_CELL_OPEN_GROWTH, /* per id of recent.h: growth that a reboot may yet explain */
	PM_CELL_RESET,	     /* the downs that a reset of its counters can explain, and when */
	PM_CELL_BOOTED,	     /* 1, and when it was last proved to have rebooted */
	PM_CELL_STILL_FULL,  /* counter set: at their maximum in two readings running */
	PM_CELL_FLAPPED,     /* for each of its cable's last flaps: 1, and when */
	PM_CELL_LEFT_BEHIND, /* 1, and since when it has been down while its host had a cable up */
	PM_CELL_FORMER_PEER, /* per port number: the GUID of its peer before a move that is yet to
				be told */
	PM_CELL_SM,	     /* see health/subnet_managers.h */
	PM_CELL_SWITCH_ERRORS, /* 1: its cable's errors are part of its switch's switch_errors */
};

enum pm_alert_origin { PM_RAISED_HERE = 1, PM_RAISED_BY_OTHER_MANAGER };

enum pm_link_note {
	PM_NOTE_UNREAD = 1 << 0,    /* no sweep has read it since its link went down or came up */
	PM_NOTE_NEW_CABLE = 1 << 1, /* and no event has told of it */
	PM_NOTE_RESET = 1 << 2,	    /* its counters began again, and no event has told why */
	PM_NOTE_REBOOTED = 1 << 3,  /* and its link was down meanwhile */
	PM_NOTE_NO_BOOT = 1 << 4,   /* its open downs have waited too long to be a reboot's */
	PM_NOTE_UNCHECKED = 1 << 5, /* it last gave a reading, and no answer to the check of LIDs */
	PM_NOTE_WIPED = 1 << 6,	    /* several counters fell, and a reboot may yet explain that */
	PM_NOTE_NO_FEC = 1 << 7, /* today its node has refused to give this port's FEC counters */
	PM_NOTE_MAY_HAVE_BOOTED = 1 << 8, /* its link has been down, and no reset could show */
};

/* 0 if there is no such cell. */
static inline uint32_t pm_port_when(const struct pm_port *port, uint8_t kind, uint8_t id)
{
	const struct pm_cell *cell = port->cells ? pm_cells_find(port->cells, kind, id) : NULL;

	return cell ? cell->when : 0;
}

/* Sets a cell with its time. A value of 0 removes it. */
static inline void pm_port_stamp(struct pm_port *port, uint8_t kind, uint8_t id, uint64_t value,
				 int64_t wall_ms)
{
	if (pm_cells_set(&port->cells, kind, id, value) && value)
		pm_cells_find(port->cells, kind, id)->when = (uint32_t)(wall_ms / 1000);
}

static inline bool pm_port_noted(const struct pm_port *port, uint32_t note)
{
	return port->cells && pm_cells_get(port->cells, PM_CELL_LINK_NOTES, 0) & note;
}

static inline void pm_port_note(struct pm_port *port, uint32_t note, bool set)
{
	uint64_t notes = pm_cells_get(port->cells, PM_CELL_LINK_NOTES, 0) & ~(uint64_t)note;

	pm_cells_set(&port->cells, PM_CELL_LINK_NOTES, 0, set ? notes | note : notes);
}

#endif
