/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How silences are kept. Each is one record on the port that was named, or on a port of the node
 * that was. One that has ended stays, without its reason, to outrank older copies in other state
 * files.
 */
#ifndef OSMPERFMGR_DB_SILENCE_CELLS_H
#define OSMPERFMGR_DB_SILENCE_CELLS_H

#include "osmperfmgr/db/db.h"

/* In place of an alert. */
#define PM_EVERY_ALERT 255

/* In bytes. */
#define PM_REASON_MAX 200

struct pm_silence {
	int64_t until_ms; /* 0 for ever */
	uint8_t alert;	  /* enum pm_alert, or PM_EVERY_ALERT */
	bool of_node;
	char reason[PM_REASON_MAX + 1]; /* as clean as a name; may be empty */
};

/* Whether the cell is a silence that is in force at this time. Its id is the alert. */
bool pm_silence_holds(const struct pm_cell *cell, int64_t wall_ms);

void pm_silence_load(struct pm_silence *silence, const struct pm_port *port,
		     const struct pm_cell *cell);

/* After this succeeds, storing the same cannot fail. */
bool pm_silence_reserve(struct pm_port *port, const struct pm_silence *silence);

/* In place of the port's record for that alert, if it has one. */
void pm_silence_store(struct pm_port *port, const struct pm_silence *silence, int64_t wall_ms);

/* Returns whether such a silence was in force. "kind" is that of its cell. */
bool pm_silence_end(struct pm_port *port, uint8_t kind, uint8_t alert, int64_t wall_ms);

/* Drops the reasons of silences that have run out. */
void pm_silences_tidy(struct pm_port *port, int64_t wall_ms);

/* Takes those of the other's records that are newer. */
void pm_silences_merge(struct pm_port *port, const struct pm_port *other);

bool pm_node_has_silence(const struct pm_db *db, const struct pm_node *node, int64_t wall_ms);

#endif
