/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A table on stdout, with notes under its rows. It fits a terminal; a pipe gets whole names. */
#ifndef CLI_TERMINAL_TABLE_H
#define CLI_TERMINAL_TABLE_H

#include "osmperfmgr/report/cable_table.h"

#define TABLE_MAX_COLUMNS 12

enum tone { TONE_PLAIN, TONE_WARNING, TONE_BAD };

struct kept_text {
	char *text;
	size_t size, capacity;
};

struct table {
	FILE *notes;	/* lines written here go under the row that was added last */
	uint32_t width; /* that notes may fill */

	const struct pm_column *columns;
	uint32_t column_count;
	uint32_t room; /* for a row; 0 for any */
	uint32_t widths[TABLE_MAX_COLUMNS];
	/* Each row is a NUL, its tone, its cells with a NUL after each, and its notes. */
	struct kept_text rows;
	bool failed;
	struct table *sequel; /* whose rows follow; it is ended with this one */
};

enum tone tone_of(enum pm_condition condition);

/* False where the user has asked for no colour. */
bool colour_wanted(void);

/* Of the terminal, or 80. */
uint32_t output_width(void);

bool table_begin(struct table *table, const struct pm_column *columns, uint32_t count,
		 struct pm_error *error);
void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone);

/*
 * Begins a table whose rows will follow those of "table", so that another thread can fill it. If
 * that fails, so will table_end().
 */
bool table_begin_sequel(struct table *sequel, struct table *table);

/* Prints the table, unless memory ran out on the way, and frees it. */
bool table_end(struct table *table, struct pm_error *error);

#endif
