/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../common/two_cores.h"
#include "fit.h"

#define DEFAULT_WIDTH 80

/* Addresses only until it is written, and enough that the text is seldom moved. */
#define FIRST_CAPACITY (8U << 20)

/* Each cell with as much padding again, and one more for the colours. */
#define LINE_SIZE ((2 * TABLE_MAX_COLUMNS + 1) * sizeof(struct pm_short_text))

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

/* open_memstream() would copy the text and zero as much again, each time that it grew. */
static ssize_t keep_text(void *cookie, const char *data, size_t size)
{
	struct kept_text *kept = cookie;

	if (size >= kept->capacity - kept->size) {
		size_t capacity = PM_MAX(2 * (kept->size + size), FIRST_CAPACITY);
		char *larger = realloc(kept->text, capacity);

		if (!larger)
			return 0;
		kept->text = larger;
		kept->capacity = capacity;
	}
	*(char *)mempcpy(kept->text + kept->size, data, size) = '\0';
	kept->size += size;
	return (ssize_t)size;
}

static FILE *open_kept(struct kept_text *kept)
{
	return fopencookie(kept, "w", (cookie_io_functions_t){ .write = keep_text });
}

static bool close_kept(FILE *file)
{
	bool good = !ferror(file);

	return !fclose(file) && good;
}

bool table_begin(struct table *table, const struct pm_column *columns, uint32_t count,
		 struct pm_error *error)
{
	*table = (struct table){ .columns = columns, .column_count = count };
	table->room = room_for_rows();
	table->width = output_width();
	table->notes = open_kept(&table->rows);
	for (uint32_t i = 0; i < count; i++)
		table->widths[i] = text_width(columns[i].heading);
	return table->notes || pm_fail(error, "out of memory");
}

bool table_begin_sequel(struct table *sequel, struct table *table)
{
	struct pm_error unused;

	if (table_begin(sequel, table->columns, table->column_count, &unused))
		table->sequel = sequel;
	table->failed |= !table->sequel;
	return table->sequel;
}

void table_add(struct table *table, const struct pm_short_text *cells, enum tone tone)
{
	char row[2 + TABLE_MAX_COLUMNS * sizeof(*cells)], *end = row;

	*end++ = '\0';
	*end++ = (char)tone;
	for (uint32_t i = 0; i < table->column_count; i++) {
		const char *text = cells[i].text;
		uint32_t width = 0;

		for (; is_plain(*text); width++)
			*end++ = *text++;
		if (*text) {
			width += text_width(text);
			end = stpcpy(end, text);
		}
		*end++ = '\0';
		table->widths[i] = PM_MAX(table->widths[i], width);
	}
	fwrite_unlocked(row, 1, (size_t)(end - row), table->notes);
}

/* Returns what follows the text's NUL. */
static const char *build_cell(struct pm_builder *line, const struct table *table, uint32_t column,
			      const char *text)
{
	enum pm_column_kind kind = table->columns[column].kind;
	uint32_t width = table->widths[column], used = plain_length(text);
	const char *end = text + used;
	size_t size = used;
	struct pm_short_text fitted;

	if (*end || used > width) {
		end += strlen(end);
		fitted = kind == PM_NAMES ? fit_name(text, width) : pm_short_copy(text);
		text = fitted.text;
		size = strlen(text);
		used = text_width(text);
	}

	uint32_t padding = width - PM_MIN(used, width);

	pm_build_spaces(line, (column > 0) + (kind == PM_FIGURES ? padding : 0));
	pm_build_bytes(line, text, size);
	if (kind != PM_FIGURES && column + 1 < table->column_count)
		pm_build_spaces(line, padding);
	return end + 1;
}

static void print_headings(const struct table *table)
{
	char text[LINE_SIZE];
	struct pm_builder line = pm_builder_on(text, sizeof(text));

	for (uint32_t i = 0; i < table->column_count; i++)
		build_cell(&line, table, i, table->columns[i].heading);
	puts(text);
}

struct printing {
	const struct table *table;
	const struct kept_text *rows;
	FILE *out;
	bool coloured;
};

/* Prints a row and its notes. Returns the NUL that ends those. */
static const char *print_row(const struct printing *printing, const char *at)
{
	static const char *const colours[] = {
		[TONE_WARNING] = "\033[33m", [TONE_BAD] = "\033[31m"
	};
	const struct table *table = printing->table;
	const char *colour = printing->coloured ? colours[(uint8_t)*at] : NULL;
	char text[LINE_SIZE];
	struct pm_builder line = pm_builder_on(text, sizeof(text));
	size_t size;

	if (colour)
		pm_build_text(&line, colour);
	at++;
	for (uint32_t i = 0; i < table->column_count; i++)
		at = build_cell(&line, table, i, at);
	if (colour)
		pm_build_text(&line, "\033[0m");
	pm_build_char(&line, '\n');
	fwrite_unlocked(text, 1, (size_t)(line.at - text), printing->out);
	size = strlen(at);
	fwrite_unlocked(at, 1, size, printing->out);
	return at + size;
}

static void *print_rows(void *argument)
{
	const struct printing *printing = argument;
	const struct kept_text *rows = printing->rows;

	if (!rows->size)
		return NULL;
	for (const char *at = rows->text + strlen(rows->text); at < rows->text + rows->size;)
		at = print_row(printing, at + 1);
	return NULL;
}

/* The sequel is laid out in memory while the earlier rows are printed. */
static bool print_with_sequel(struct printing *earlier)
{
	OWN_CACHE_LINES struct kept_text laid_out = { 0 };
	struct printing later = *earlier;

	later.rows = &earlier->table->sequel->rows;
	later.out = open_kept(&laid_out);
	if (!later.out)
		return false;
	run_on_two_cores(print_rows, earlier, &later);

	bool good = close_kept(later.out);

	if (good && laid_out.size)
		fwrite(laid_out.text, 1, laid_out.size, stdout);
	free(laid_out.text);
	return good;
}

static bool print_table(struct table *table)
{
	struct printing printing = { table, &table->rows, stdout, colour_wanted() };

	for (uint32_t i = 0; table->sequel && i < table->column_count; i++)
		table->widths[i] = PM_MAX(table->widths[i], table->sequel->widths[i]);
	if (table->room)
		fit_columns(table->widths, table->columns, table->column_count, table->room);
	print_headings(table);
	if (table->sequel)
		return print_with_sequel(&printing);
	print_rows(&printing);
	return true;
}

bool table_end(struct table *table, struct pm_error *error)
{
	bool good = close_kept(table->notes) && !table->failed;

	good &= !table->sequel || close_kept(table->sequel->notes);
	if (good && table->rows.size)
		good = print_table(table);
	if (table->sequel)
		free(table->sequel->rows.text);
	free(table->rows.text);
	return good || pm_fail(error, "out of memory");
}
