/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "table.h"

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
	table->notes = open_memstream(&table->text, &table->size);
	for (uint32_t i = 0; i < count; i++)
		table->widths[i] = text_width(columns[i].heading);
	return table->notes || pm_fail(error, "out of memory");
}

void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone)
{
	char row[2 + TABLE_MAX_COLUMNS * sizeof(*cells)], *end = row;

	*end++ = '\0';
	*end++ = (char)tone;
	for (uint32_t i = 0; i < table->column_count; i++) {
		uint32_t width = text_width(cells[i].text);

		table->widths[i] = PM_MAX(table->widths[i], width);
		end = stpcpy(end, cells[i].text) + 1;
	}
	fwrite(row, 1, (size_t)(end - row), table->notes);
}

static void put_spaces(uint32_t count)
{
	while (count--)
		putchar_unlocked(' ');
}

static void put_cell(const struct table *table, uint32_t column, const char *text)
{
	enum pm_column_kind kind = table->columns[column].kind;
	uint32_t width = table->widths[column];
	struct pm_short_text fitted;

	if (kind == PM_NAMES) {
		fitted = fit_name(text, width);
		text = fitted.text;
	}

	uint32_t used = text_width(text), padding = width - PM_MIN(used, width);

	put_spaces((column > 0) + (kind == PM_FIGURES ? padding : 0));
	fputs_unlocked(text, stdout);
	if (kind != PM_FIGURES && column + 1 < table->column_count)
		put_spaces(padding);
}

/* Prints a row and its notes. Returns the NUL that ends those. */
static const char *print_row(const struct table *table, const char *at, bool coloured)
{
	static const char *const colours[] = {
		[TONE_WARNING] = "\033[33m", [TONE_BAD] = "\033[31m"
	};
	const char *colour = coloured ? colours[(uint8_t)*at] : NULL;

	if (colour)
		fputs_unlocked(colour, stdout);
	at++;
	for (uint32_t i = 0; i < table->column_count; i++, at += strlen(at) + 1)
		put_cell(table, i, at);
	fputs_unlocked(colour ? "\033[0m\n" : "\n", stdout);
	fputs_unlocked(at, stdout);
	return at + strlen(at);
}

static void print_table(struct table *table)
{
	bool coloured = colour_wanted();

	if (table->room)
		fit_columns(table->widths, table->columns, table->column_count, table->room);
	for (uint32_t i = 0; i < table->column_count; i++)
		put_cell(table, i, table->columns[i].heading);
	putchar('\n');
	for (const char *at = table->text + strlen(table->text); at < table->text + table->size;)
		at = print_row(table, at + 1, coloured);
}

bool table_end(struct table *table, struct pm_error *error)
{
	bool good = !table->failed && !ferror(table->notes);

	good &= !fclose(table->notes);
	if (good && table->size)
		print_table(table);
	free(table->text);
	return good || pm_fail(error, "out of memory");
}
