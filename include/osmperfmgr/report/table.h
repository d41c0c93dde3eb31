/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Rows, and their one layout as a table: on the console, in osmperf's output and in "top". */
#ifndef OSMPERFMGR_REPORT_TABLE_H
#define OSMPERFMGR_REPORT_TABLE_H

#include "osmperfmgr/report/footnotes.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/report/records.h"

#define PM_MAX_COLUMNS 12

enum pm_column_kind {
	PM_HIDDEN,
	PM_NAMES,   /* shortened where a row would be too wide */
	PM_WORDS,   /* always whole */
	PM_FIGURES, /* aligned at the right */
};

struct pm_column {
	const char *heading;
	enum pm_column_kind kind;
};

enum pm_tone { PM_TONE_PLAIN, PM_TONE_WARNING, PM_TONE_BAD };

typedef void pm_row_fn(void *context, const void *row);

/* A row exists only while it is visited, so a list of any length takes no memory. */
struct pm_rows {
	const void *source;
	/* Visits the same rows in the same order each time. False if memory is short. */
	bool (*each)(const void *source, pm_row_fn *visit, void *context);
	pm_fields_fn *fields; /* a row as JSON or CSV */

	/* A row in a table: a cell for each column, and lines below them. Either may be NULL. */
	enum pm_tone (*cells)(struct pm_short_text *cells, const void *row);
	void (*notes)(struct pm_footnote *note, const void *row);
	struct pm_column columns[PM_MAX_COLUMNS];
	const char *if_none; /* the line in place of a table with no rows, or NULL */
};

/* An "each" for a source that is itself the one row. */
bool pm_only_row(const void *source, pm_row_fn *visit, void *context);

/* All zeros is a pipe or a file, where rows are as wide as they need. */
struct pm_screen {
	uint32_t width;
	bool coloured;
};

/* The width that notes and plots may fill. */
static inline uint32_t pm_screen_width(struct pm_screen screen)
{
	return screen.width ? screen.width : 80;
}

struct pm_layout {
	const struct pm_rows *rows;
	uint32_t row_count;
	uint32_t width; /* of a whole row */
	uint32_t widths[PM_MAX_COLUMNS];
};

/* Measures the rows, and narrows their names until they fit "room", unless that is 0. */
bool pm_layout_make(struct pm_layout *layout, const struct pm_rows *rows, uint32_t room);

/* One line with no newline: of these cells, or for NULL of the headings. */
void pm_layout_write(FILE *out, const struct pm_layout *layout, const struct pm_short_text *cells);

/* The headings, unless there are no rows, and each row with its notes. False if memory is short. */
bool pm_table_write(FILE *out, const struct pm_rows *rows, struct pm_screen screen);

/* The same rows as JSON or CSV. "choice" may be NULL. */
bool pm_rows_write(FILE *out, const struct pm_rows *rows, enum pm_syntax syntax,
		   const struct pm_field_choice *choice);

#endif
