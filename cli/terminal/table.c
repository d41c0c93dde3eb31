/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "table.h"

#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fit.h"

#define DEFAULT_WIDTH 80

enum tone tone_of(enum pm_condition condition)
{
	if (condition >= PM_CABLE_ERRORS)
		return TONE_BAD;
	return condition == PM_CABLE_OK ? TONE_PLAIN : TONE_WARNING;
}

bool colour_wanted(void)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

/* 0 for a pipe or a file. */
static uint32_t room_for_rows(void)
{
	const char *setting = getenv("COLUMNS");
	struct winsize window;
	uint64_t columns;

	if (setting && pm_parse_number(setting, &columns) && columns)
		return (uint32_t)PM_MIN(columns, UINT16_MAX);
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) && window.ws_col)
		return window.ws_col;
	return isatty(STDOUT_FILENO) ? DEFAULT_WIDTH : 0;
}

uint32_t output_width(void)
{
	uint32_t room = room_for_rows();

	return room ? room : DEFAULT_WIDTH;
}

bool table_begin(struct table *table, const struct pm_column *columns, uint32_t count,
		 struct pm_error *error)
{
	*table = (struct table){ .columns = columns, .column_count = count };
	table->room = room_for_rows();
	table->width = output_width();
	table->grid = scols_new_table();
	table->notes = open_memstream(&table->note_text, &table->note_size);
	table->failed = !table->grid || !table->notes;
	for (uint32_t i = 0; i < count && !table->failed; i++) {
		table->widths[i] = text_width(columns[i].heading);
		table->failed =
			!scols_table_new_column(table->grid, columns[i].heading, 0,
						columns[i].kind == PM_FIGURES ? SCOLS_FL_RIGHT : 0);
	}
	if (table->failed)
		return table_end(table, error);
	/* libsmartcols would silently cut off a port number, so fit_name() shortens names. */
	scols_table_set_termforce(table->grid, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(table->grid, true);
	scols_table_enable_colors(table->grid, colour_wanted());
	return true;
}

void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone)
{
	struct libscols_line *line = scols_table_new_line(table->grid, NULL);

	table->failed |= !line || fputc('\0', table->notes) == EOF;
	for (uint32_t i = 0; i < table->column_count && !table->failed; i++) {
		uint32_t width = text_width(cells[i].text);

		table->widths[i] = PM_MAX(table->widths[i], width);
		table->failed = scols_line_set_data(line, i, cells[i].text);
	}
	if (tone != TONE_PLAIN && !table->failed)
		table->failed = scols_line_set_color(line, tone == TONE_BAD ? "red" : "brown");
}

static bool fit_names(struct table *table)
{
	struct libscols_iter *rows = scols_new_iter(SCOLS_ITER_FORWARD);
	struct libscols_line *line;
	bool good = rows;

	if (table->room)
		fit_columns(table->widths, table->columns, table->column_count, table->room);
	while (good && !scols_table_next_line(table->grid, rows, &line)) {
		for (uint32_t i = 0; i < table->column_count && good; i++) {
			const char *text = scols_cell_get_data(scols_line_get_cell(line, i));

			if (table->columns[i].kind == PM_NAMES)
				good = !scols_line_set_data(line, i,
							    fit_name(text, table->widths[i]).text);
		}
	}
	scols_free_iter(rows);
	return good;
}

/* Prints each line, then its notes. NULs separate the notes, and the heading has empty ones. */
static void print_with_notes(char *rows, const char *notes, const char *notes_end)
{
	for (; rows && notes <= notes_end; notes += strlen(notes) + 1) {
		puts(strsep(&rows, "\n"));
		fputs(notes, stdout);
	}
}

bool table_end(struct table *table, struct pm_error *error)
{
	bool good = !table->failed && !ferror(table->notes);
	char *rows = NULL;

	if (table->notes && fclose(table->notes))
		good = false;
	if (good && !scols_table_is_empty(table->grid)) {
		good = fit_names(table) && !scols_print_table_to_string(table->grid, &rows);
		if (good)
			print_with_notes(rows, table->note_text,
					 table->note_text + table->note_size);
	}
	free(rows);
	free(table->note_text);
	scols_unref_table(table->grid);
	return good || pm_fail(error, "out of memory");
}
