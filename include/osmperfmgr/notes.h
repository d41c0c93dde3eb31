/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The indented lines under a table's row, which say what its columns have no room for. */
#ifndef OSMPERFMGR_NOTES_H
#define OSMPERFMGR_NOTES_H

#include "osmperfmgr/view.h"

/* A list of items, wrapped between them. One with no items writes nothing, not even its subject. */
struct pm_note {
	FILE *out;
	uint32_t width;
	const struct pm_port_view *subject; /* named before the first item; may be NULL */
	size_t column;
};

void pm_note_add(struct pm_note *note, const char *format, ...) PM_PRINTF(2, 3);

/* Ends the line. The next item starts another list. */
void pm_note_end(struct pm_note *note);

/* How the link falls short of what both ends support. */
void pm_note_degraded(struct pm_note *note, const struct pm_db *db,
		      const struct pm_port_view *view);
void pm_note_flaps(struct pm_note *note, const struct pm_db *db, uint64_t flaps);

/* The exact totals of these counters, with their recent growth. */
void pm_note_totals(struct pm_note *note, const struct pm_port_view *view, uint32_t mask);

/* The counters that hold errors or a lower bound. */
uint32_t pm_notable_counters(const struct pm_port_view *view);

/* Staleness, the totals of these counters, and the error details. */
void pm_note_port(struct pm_note *note, const struct pm_port_view *view, uint32_t mask);

#endif
