/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A table on stdout, with notes under its rows. It fits a terminal; a pipe gets whole names. */
#ifndef CLI_TERMINAL_TABLE_H
#define CLI_TERMINAL_TABLE_H

#include "osmperfmgr/report/cable_table.h"

#include "../common/two_cores.h"

#define TABLE_MAX_COLUMNS 12

enum tone { TONE_PLAIN, TONE_WARNING, TONE_BAD };

struct table {
	/*
	 * Lines that are added here go under the last row. Each row is a NUL, its tone, its cells
	 * as length, text and NUL, and those notes.
	 */
	OWN_CACHE_LINES struct pm_page text;
	uint32_t width; /* that notes may fill */

	const struct pm_column *columns;
	uint32_t column_count;
	uint32_t room; /* for a row; 0 for any */
	uint32_t widths[TABLE_MAX_COLUMNS];
};

enum tone tone_of(enum pm_condition condition);

/* False where the user has asked for no colour. */
bool colour_wanted(void);

/* Of the terminal, or 80. */
uint32_t output_width(void);

void table_begin(struct table *table, const struct pm_column *columns, uint32_t count);
void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone);

/* Only for speed: makes room for so many more rows like those that were added. */
void table_expect(struct table *table, uint32_t added, uint32_t more);

/* Prints the table and frees it. False if memory ran out on the way. */
bool table_end(struct table *table, struct pm_error *error);

/* The same for one whose parts were begun alike, so that several threads could fill it. */
bool table_end_parts(struct table *parts, uint32_t count, struct pm_error *error);

#endif
