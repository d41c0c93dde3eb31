/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Which alerts do not count. A silence of a port covers both ends of its cable. One of a node
 * covers all its cables, and the node's own alerts, such as silent_node and switch_lost.
 */
#ifndef OSMPERFMGR_HEALTH_SILENCES_H
#define OSMPERFMGR_HEALTH_SILENCES_H

#include "osmperfmgr/health/silence_table.h"

/* In force at once on one port, or one node. */
#define PM_MOST_SILENCES 8

/* A silence as an operator gives it and sees it. */
struct pm_silence {
	int64_t until_ms; /* 0 for ever */
	uint8_t alert;	  /* enum pm_alert, or PM_EVERY_ALERT */
	bool of_node;
	char reason[PM_REASON_MAX + 1]; /* as clean as a name; may be empty */
};

void pm_silence_load(struct pm_silence *silence, const struct pm_silence_record *record);

/* The alerts that one record is about. */
pm_set pm_silence_alerts(const struct pm_silence_record *record);

/* Readers. "Now" is PM_STAT_TAKEN_MS. */

/* Sets of enum pm_alert: for the alerts of a port or its cable, and for a node's own. */
pm_set pm_port_silenced(const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port);
pm_set pm_node_silenced(const struct pm_db *db, const struct pm_node *node);

/* The silence of this alert that ends last. "port" is NULL for a node's own. False if none. */
bool pm_silence_find(struct pm_silence *silence, const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port, uint32_t alert);

/* Whether this alert is silenced at a given time, for the manager's own DB. "port" as above. */
bool pm_silenced_at(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port,
		    uint32_t alert, int64_t wall_ms);

/* Commands. "chosen" is from pm_choose(). */

/*
 * Replaces any silence of the same alert there. Returns how many it set, or 0 on failure, when
 * nothing has changed.
 */
uint32_t pm_silence_set(struct pm_db *db, const uint8_t *chosen, const struct pm_silence *silence,
			int64_t wall_ms, struct pm_error *error);

struct pm_lifted {
	uint32_t count;
	bool still_covered; /* a chosen cable, by a whole node's silence or one of every alert */
};

/*
 * Ends the silences of the chosen cables and nodes, and of a node whose cables are all chosen:
 * those of one alert, or all for PM_EVERY_ALERT.
 */
struct pm_lifted pm_silence_lift(struct pm_db *db, const uint8_t *chosen, uint8_t alert,
				 int64_t wall_ms);

#endif
