/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "table.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fit.h"

#define DEFAULT_WIDTH 80

/* The first part's lines are printed in runs of this size. */
#define RUN_SIZE (1U << 17)

/* The most that a row takes before it is laid out, without its notes. */
#define ROW_SIZE (2 + TABLE_MAX_COLUMNS * (1 + sizeof(struct pm_short_text)))

/* Each cell with as much padding again, and one more for the colours. */
#define LINE_SIZE ((2 * TABLE_MAX_COLUMNS + 1) * sizeof(struct pm_short_text))

/* In place of a cell's length, if its text is that long or not plain. */
#define UNMEASURED UINT8_MAX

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

void table_begin(struct table *table, const struct pm_column *columns, uint32_t count)
{
	*table = (struct table){ .columns = columns, .column_count = count };
	table->room = room_for_rows();
	table->width = output_width();
	for (uint32_t i = 0; i < count; i++)
		table->widths[i] = text_width(columns[i].heading);
}

void table_expect(struct table *table, uint32_t added, uint32_t more)
{
	size_t likely = table->text.size / added * more;

	pm_page_reserve(&table->text, likely + likely / 16 + ROW_SIZE);
}

/*
 * Copies text up to its first byte that is not printable ASCII, and returns how many. It goes by
 * whole words, so it may read and write seven bytes more.
 */
static uint32_t copy_plain(char *to, const char *text)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX;

	for (uint32_t count = 0;; count += sizeof(ones)) {
		uint64_t word;

		memcpy(&word, text + count, sizeof(word));
		memcpy(to + count, &word, sizeof(word));
		word = le64toh(word);

		/* Below a space, or above a tilde. A carry disturbs only the bytes after that. */
		uint64_t others = ((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones;

		if (others)
			return count + (uint32_t)__builtin_ctzll(others) / 8;
	}
}

_Static_assert(sizeof(struct pm_short_text) % 8 == 0, "a cell is read by words");

/* Returns the end of the cell. */
static char *add_cell(struct table *table, uint32_t column, char *cell, const char *text)
{
	uint32_t width = copy_plain(cell + 1, text);
	char *end = cell + 1 + width;

	text += width;
	*cell = (char)(*text ? UNMEASURED : PM_MIN(width, UNMEASURED));
	if (*text) {
		width += text_width(text);
		end = stpcpy(end, text);
	}
	*end++ = '\0';
	table->widths[column] = PM_MAX(table->widths[column], width);
	return end;
}

void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone)
{
	char *end = pm_page_room(&table->text, ROW_SIZE);

	if (!end)
		return;
	*end++ = '\0';
	*end++ = (char)tone;
	for (uint32_t i = 0; i < table->column_count; i++)
		end = add_cell(table, i, end, cells[i].text);
	pm_page_keep(&table->text, end);
}

static inline char *put_spaces(char *at, uint32_t count)
{
	return count ? (char *)memset(at, ' ', count) + count : at;
}

/* Text of this size in bytes, that takes "used" columns. Returns the line's new end. */
static inline char *put_padded(char *at, const struct table *table, uint32_t column,
			       const char *text, size_t size, uint32_t used)
{
	uint32_t padding = table->widths[column] - PM_MIN(used, table->widths[column]);

	if (column)
		*at++ = ' ';
	if (table->columns[column].kind == PM_FIGURES)
		return mempcpy(put_spaces(at, padding), text, size);
	return put_spaces(mempcpy(at, text, size), column + 1 < table->column_count ? padding : 0);
}

static char *put_fitted(char *at, const struct table *table, uint32_t column, const char *text)
{
	struct pm_short_text fitted = table->columns[column].kind == PM_NAMES ?
					      fit_name(text, table->widths[column]) :
					      pm_short_copy(text);

	return put_padded(at, table, column, fitted.text, strlen(fitted.text),
			  text_width(fitted.text));
}

static void print_headings(const struct table *table)
{
	char line[LINE_SIZE], *end = line;

	for (uint32_t i = 0; i < table->column_count; i++)
		end = put_fitted(end, table, i, table->columns[i].heading);
	*end = '\0';
	puts(line);
}

struct layout {
	struct table *parts; /* the first has the widths of all */
	bool coloured;
};

/* Adds the lines of a row and its notes. Returns the NUL that ends those, or NULL for no memory. */
static const char *lay_out_row(struct pm_page *lines, const struct layout *layout, const char *at)
{
	static const char *const colours[] = {
		[TONE_WARNING] = "\033[33m", [TONE_BAD] = "\033[31m"
	};
	const struct table *table = layout->parts;
	const char *colour = layout->coloured ? colours[(uint8_t)*at] : NULL;
	char *end = pm_page_room(lines, LINE_SIZE);
	size_t size;

	if (!end)
		return NULL;
	if (colour)
		end = stpcpy(end, colour);
	at++;
	for (uint32_t i = 0; i < table->column_count; i++, at += size + 1) {
		uint8_t length = (uint8_t)*at++;

		size = length == UNMEASURED ? strlen(at) : length;
		if (length == UNMEASURED || length > table->widths[i])
			end = put_fitted(end, table, i, at);
		else
			end = put_padded(end, table, i, at, size, length);
	}
	if (colour)
		end = stpcpy(end, "\033[0m");
	*end++ = '\n';
	pm_page_keep(lines, end);
	size = strlen(at);
	pm_page_add(lines, at, size);
	return at + size;
}

/* Replaces a part's text by its lines. The first part waits for no other, so it prints them. */
static void lay_out_part(void *context, uint32_t index)
{
	const struct layout *layout = context;
	struct table *part = &layout->parts[index];
	struct pm_page rows = part->text, lines = { 0 };

	if (!rows.size)
		return;

	const char *at = rows.bytes + strlen(rows.bytes);

	pm_page_reserve(&lines, (index ? rows.size + rows.size / 8 : RUN_SIZE) + LINE_SIZE);
	while (at && at < rows.bytes + rows.size) {
		at = lay_out_row(&lines, layout, at + 1);
		if (!index && lines.size > RUN_SIZE && !lines.failed)
			pm_page_print(&lines, stdout);
	}
	part->text = lines;
	free(rows.bytes);
}

static bool print_table(struct table *parts, uint32_t count)
{
	struct layout layout = { parts, colour_wanted() };

	for (const struct table *part = parts + 1; part != parts + count; part++)
		for (uint32_t i = 0; i < parts->column_count; i++)
			parts->widths[i] = PM_MAX(parts->widths[i], part->widths[i]);
	if (parts->room)
		fit_columns(parts->widths, parts->columns, parts->column_count, parts->room);
	print_headings(parts);
	run_on_two_cores(lay_out_part, &layout, count);
	for (uint32_t i = 0; i < count; i++) {
		if (parts[i].text.failed)
			return false;
		pm_page_print(&parts[i].text, stdout);
	}
	return true;
}

bool table_end_parts(struct table *parts, uint32_t count, struct pm_error *error)
{
	bool good = true;

	for (uint32_t i = 0; i < count; i++)
		good &= !parts[i].text.failed;
	if (good && parts->text.size)
		good = print_table(parts, count);
	for (uint32_t i = 0; i < count; i++)
		free(parts[i].text.bytes);
	return good || pm_fail(error, "out of memory");
}

bool table_end(struct table *table, struct pm_error *error)
{
	return table_end_parts(table, 1, error);
}
