/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include <string.h>

#include "sample.h"

static const char *type_of(const char *name)
{
	const char *suffix = strrchr(name, '_');

	return suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge";
}

void pm_sample_begin(struct pm_sampler *sampler)
{
	if (!sampler->announced)
		fprintf(sampler->out, "# HELP %s %s\n# TYPE %s %s\n", sampler->name, sampler->help,
			sampler->name, type_of(sampler->name));
	sampler->announced = true;
	sampler->has_labels = false;
	fputs_unlocked(sampler->name, sampler->out);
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

static void open_label(struct pm_sampler *sampler, const char *label)
{
	putc_unlocked(sampler->has_labels ? ',' : '{', sampler->out);
	sampler->has_labels = true;
	while (*label)
		putc_unlocked(*label++, sampler->out);
	putc_unlocked('=', sampler->out);
	putc_unlocked('"', sampler->out);
}

/* The format's third escape is for a newline, which pm_name_clean() leaves in no name. */
void pm_sample_text_label(struct pm_sampler *sampler, const char *label, const char *text)
{
	open_label(sampler, label);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', sampler->out);
		putc_unlocked(*text, sampler->out);
	}
	putc_unlocked('"', sampler->out);
}

void pm_sample_guid_label(struct pm_sampler *sampler, const char *label, uint64_t guid)
{
	char text[] = "0x0000000000000000\"";

	for (char *digit = text + strlen("0x") + 15; guid; digit--, guid >>= 4)
		*digit = "0123456789abcdef"[guid & 0xf];
	open_label(sampler, label);
	fwrite_unlocked(text, 1, sizeof(text) - 1, sampler->out);
}

void pm_sample_number_label(struct pm_sampler *sampler, const char *label, uint64_t number)
{
	open_label(sampler, label);
	put_decimal(sampler->out, number, 0);
	putc_unlocked('"', sampler->out);
}

static void close_labels(struct pm_sampler *sampler)
{
	if (sampler->has_labels)
		putc_unlocked('}', sampler->out);
	putc_unlocked(' ', sampler->out);
}

void pm_sample_fixed(struct pm_sampler *sampler, uint64_t value, uint32_t decimals)
{
	close_labels(sampler);
	put_decimal(sampler->out, value, decimals);
	putc_unlocked('\n', sampler->out);
}

void pm_sample_value(struct pm_sampler *sampler, uint64_t value)
{
	pm_sample_fixed(sampler, value, 0);
}

/* With no fraction, the locale has no say. */
void pm_sample_large(struct pm_sampler *sampler, double value)
{
	close_labels(sampler);
	fprintf(sampler->out, "%.0f\n", value);
}
