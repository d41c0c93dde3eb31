/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/table.h"

#include "osmperfmgr/report/fit.h"

#define NARROWEST_NAME 8

struct writer {
	FILE *out;
	struct pm_layout layout;
	struct pm_screen screen;
};

static void measure_row(void *context, const void *row)
{
	struct pm_layout *layout = context;
	struct pm_short_text cells[PM_MAX_COLUMNS];

	layout->rows->cells(cells, row);
	layout->row_count++;
	for (uint32_t i = 0; i < PM_MAX_COLUMNS; i++) {
		uint32_t width = layout->rows->columns[i].kind == PM_HIDDEN ?
					 0 :
					 pm_text_width(cells[i].text);

		layout->widths[i] = PM_MAX(layout->widths[i], width);
	}
}

/* Cells are one space apart. Narrows the widest column of names until the row fits. */
static void fit_row(struct pm_layout *layout, uint32_t room)
{
	const struct pm_column *columns = layout->rows->columns;

	for (uint32_t i = 0; i < PM_MAX_COLUMNS; i++)
		if (columns[i].kind != PM_HIDDEN)
			layout->width += (layout->width > 0) + layout->widths[i];
	for (; room && layout->width > room; layout->width--) {
		uint32_t *widest = NULL;

		for (uint32_t i = 0; i < PM_MAX_COLUMNS; i++)
			if (columns[i].kind == PM_NAMES &&
			    (!widest || layout->widths[i] >= *widest))
				widest = &layout->widths[i];
		if (!widest || *widest <= NARROWEST_NAME)
			return;
		--*widest;
	}
}

bool pm_layout_make(struct pm_layout *layout, const struct pm_rows *rows, uint32_t room)
{
	*layout = (struct pm_layout){ .rows = rows };
	for (uint32_t i = 0; i < PM_MAX_COLUMNS; i++)
		if (rows->columns[i].kind != PM_HIDDEN)
			layout->widths[i] = pm_text_width(rows->columns[i].heading);
	if (!rows->each(rows->source, measure_row, layout))
		return false;
	fit_row(layout, room);
	return true;
}

void pm_layout_write(FILE *out, const struct pm_layout *layout, const struct pm_short_text *cells)
{
	int gap = 0; /* written before the next cell, so that no line ends in spaces */

	for (uint32_t i = 0; i < PM_MAX_COLUMNS; i++) {
		const struct pm_column *column = &layout->rows->columns[i];

		if (column->kind == PM_HIDDEN)
			continue;

		struct pm_short_text cell =
			pm_fit_name(cells ? cells[i].text : column->heading, layout->widths[i]);
		int padding = (int)(layout->widths[i] - pm_text_width(cell.text));
		bool at_right = column->kind == PM_FIGURES;

		fprintf(out, "%*s%s", gap + (at_right ? padding : 0), "", cell.text);
		gap = 1 + (at_right ? 0 : padding);
	}
}

static void write_cells(const struct writer *writer, const void *row)
{
	static const char *const colours[] = {
		[PM_TONE_WARNING] = "\033[33m", [PM_TONE_BAD] = "\033[31m"
	};
	struct pm_short_text cells[PM_MAX_COLUMNS];
	enum pm_tone tone = writer->layout.rows->cells(cells, row);
	const char *colour = writer->screen.coloured ? colours[tone] : NULL;

	fputs(colour ? colour : "", writer->out);
	pm_layout_write(writer->out, &writer->layout, cells);
	fputs(colour ? "\033[0m\n" : "\n", writer->out);
}

static void write_row(void *context, const void *row)
{
	const struct writer *writer = context;
	const struct pm_rows *rows = writer->layout.rows;
	struct pm_footnote note = { .out = writer->out, .width = pm_screen_width(writer->screen) };

	if (rows->cells)
		write_cells(writer, row);
	if (rows->notes)
		rows->notes(&note, row);
	pm_footnote_end(&note);
}

bool pm_table_write(FILE *out, const struct pm_rows *rows, struct pm_screen screen)
{
	struct writer writer = { .out = out, .layout.rows = rows, .screen = screen };

	if (rows->cells && !pm_layout_make(&writer.layout, rows, screen.width))
		return false;
	if (writer.layout.row_count) {
		pm_layout_write(out, &writer.layout, NULL);
		fputc('\n', out);
	} else if (rows->if_none) {
		fprintf(out, "%s\n", rows->if_none);
	}
	return rows->each(rows->source, write_row, &writer);
}

static void add_record(void *records, const void *row)
{
	pm_records_add(records, row);
}

bool pm_rows_write(FILE *out, const struct pm_rows *rows, enum pm_syntax syntax,
		   const struct pm_field_choice *choice)
{
	struct pm_records records;

	pm_records_begin(&records, out, syntax, rows->fields, choice);
	if (!rows->each(rows->source, add_record, &records))
		return false;
	pm_records_end(&records);
	return true;
}

bool pm_only_row(const void *row, pm_row_fn *visit, void *context)
{
	visit(context, row);
	return true;
}
