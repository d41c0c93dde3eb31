/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The indented lines under a table's row, which say what its columns have no room for. */
#ifndef OSMPERFMGR_REPORT_FOOTNOTES_H
#define OSMPERFMGR_REPORT_FOOTNOTES_H

#include <stdio.h>

#include "osmperfmgr/health/view.h"

/* A list of items, wrapped between them. One with no items writes nothing, not even its subject. */
struct pm_footnote {
	FILE *out;
	uint32_t width;
	const struct pm_port_view *subject; /* named before the first item; may be NULL */
	size_t column; /* how much of the line is used; 0 before the first item */
};

void pm_footnote_add(struct pm_footnote *note, const char *format, ...) PM_PRINTF(2, 3);

/* Ends the line. The next item starts another list. */
void pm_footnote_end(struct pm_footnote *note);

/* How the link falls short of what both ends support. */
void pm_footnote_degraded(struct pm_footnote *note, const struct pm_db *db,
			  const struct pm_port_view *view);
void pm_footnote_flaps(struct pm_footnote *note, const struct pm_db *db, uint64_t flaps);

/* The exact totals of these counters, with their recent growth. */
void pm_footnote_totals(struct pm_footnote *note, const struct pm_port_view *view, pm_set mask);

/* The counters that hold errors or a lower bound. */
pm_set pm_notable_counters(const struct pm_port_view *view);

/* Staleness, the totals of these counters, and the error details. */
void pm_footnote_port(struct pm_footnote *note, const struct pm_port_view *view, pm_set mask);

#endif
