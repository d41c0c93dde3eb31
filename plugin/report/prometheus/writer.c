/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <inttypes.h>
#include <string.h>

#include "writer.h"

static const char *type_of(const char *name)
{
	const char *suffix = strrchr(name, '_');

	return suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge";
}

void pm_write_begin(struct pm_writer *writer)
{
	if (!writer->wrote_help)
		fprintf(writer->out, "# HELP %s %s\n# TYPE %s %s\n", writer->name, writer->help,
			writer->name, type_of(writer->name));
	writer->wrote_help = true;
	writer->has_labels = false;
	fputs_unlocked(writer->name, writer->out);
}

static void open_label(struct pm_writer *writer, const char *label)
{
	putc_unlocked(writer->has_labels ? ',' : '{', writer->out);
	writer->has_labels = true;
	fputs_unlocked(label, writer->out);
	fputs_unlocked("=\"", writer->out);
}

/* A newline would need an escape too, but pm_name_clean() leaves none in a name. */
void pm_write_text_label(struct pm_writer *writer, const char *label, const char *text)
{
	open_label(writer, label);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', writer->out);
		putc_unlocked(*text, writer->out);
	}
	putc_unlocked('"', writer->out);
}

void pm_write_guid_label(struct pm_writer *writer, const char *label, uint64_t guid)
{
	open_label(writer, label);
	fprintf(writer->out, "0x%016" PRIx64 "\"", guid);
}

void pm_write_number_label(struct pm_writer *writer, const char *label, uint64_t number)
{
	open_label(writer, label);
	fprintf(writer->out, "%" PRIu64 "\"", number);
}

static void close_labels(struct pm_writer *writer)
{
	if (writer->has_labels)
		putc_unlocked('}', writer->out);
	putc_unlocked(' ', writer->out);
}

void pm_write_fixed(struct pm_writer *writer, uint64_t value, uint32_t decimals)
{
	uint64_t unit = 1;

	for (uint32_t i = 0; i < decimals; i++)
		unit *= 10;
	close_labels(writer);
	if (decimals)
		fprintf(writer->out, "%" PRIu64 ".%0*" PRIu64 "\n", value / unit, (int)decimals,
			value % unit);
	else
		fprintf(writer->out, "%" PRIu64 "\n", value);
}

void pm_write_value(struct pm_writer *writer, uint64_t value)
{
	pm_write_fixed(writer, value, 0);
}

/* No decimal point is written, so the locale cannot change the text. */
void pm_write_large(struct pm_writer *writer, double value)
{
	close_labels(writer);
	fprintf(writer->out, "%.0f\n", value);
}

void pm_write_ratio(struct pm_writer *writer, double value)
{
	close_labels(writer);
	fprintf(writer->out, "%.4g\n", value);
}
