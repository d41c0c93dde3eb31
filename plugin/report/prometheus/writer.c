/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <string.h>

#include "writer.h"

static const char *type_of(const char *name)
{
	const char *suffix = strrchr(name, '_');

	return suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge";
}

void pm_write_begin(struct pm_writer *writer)
{
	if (!writer->announced)
		fprintf(writer->out, "# HELP %s %s\n# TYPE %s %s\n", writer->name, writer->help,
			writer->name, type_of(writer->name));
	writer->announced = true;
	writer->has_labels = false;
	fputs_unlocked(writer->name, writer->out);
}

static void put_decimal(FILE *out, uint64_t value, uint32_t decimals)
{
	char text[32];
	char *const end = text + sizeof(text);
	char *at = end;

	for (uint32_t digits = 0; value || digits <= decimals; digits++, value /= 10) {
		if (decimals && digits == decimals)
			*--at = '.';
		*--at = (char)('0' + value % 10);
	}
	while (at != end)
		putc_unlocked(*at++, out);
}

static void open_label(struct pm_writer *writer, const char *label)
{
	putc_unlocked(writer->has_labels ? ',' : '{', writer->out);
	writer->has_labels = true;
	while (*label)
		putc_unlocked(*label++, writer->out);
	putc_unlocked('=', writer->out);
	putc_unlocked('"', writer->out);
}

/* The format's third escape is for a newline, which pm_name_clean() leaves in no name. */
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
	char text[] = "0x0000000000000000\"";

	for (char *digit = text + strlen("0x") + 15; guid; digit--, guid >>= 4)
		*digit = "0123456789abcdef"[guid & 0xf];
	open_label(writer, label);
	fwrite_unlocked(text, 1, sizeof(text) - 1, writer->out);
}

void pm_write_number_label(struct pm_writer *writer, const char *label, uint64_t number)
{
	open_label(writer, label);
	put_decimal(writer->out, number, 0);
	putc_unlocked('"', writer->out);
}

static void close_labels(struct pm_writer *writer)
{
	if (writer->has_labels)
		putc_unlocked('}', writer->out);
	putc_unlocked(' ', writer->out);
}

void pm_write_fixed(struct pm_writer *writer, uint64_t value, uint32_t decimals)
{
	close_labels(writer);
	put_decimal(writer->out, value, decimals);
	putc_unlocked('\n', writer->out);
}

void pm_write_value(struct pm_writer *writer, uint64_t value)
{
	pm_write_fixed(writer, value, 0);
}

/* With no fraction, the locale has no say. */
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
