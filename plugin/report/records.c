/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/records.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_json(const struct pm_records *records)
{
	return records->syntax == PM_JSON || records->syntax == PM_JSON_LINES;
}

static void put_char(struct pm_records *records, char byte)
{
	fputc_unlocked(byte, records->out);
}

static void put(struct pm_records *records, const char *text)
{
	fputs_unlocked(text, records->out);
}

static void put_json_string(struct pm_records *records, const char *text)
{
	put_char(records, '"');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at == '"' || *at == '\\')
			put_char(records, '\\');
		if (*at < ' ' || *at == 0x7f)
			fprintf(records->out, "\\u%04x", *at);
		else
			put_char(records, (char)*at);
	}
	put_char(records, '"');
}

/*
 * A spreadsheet must not take a name for a formula. It may skip leading spaces when it looks for
 * one, and may split cells at semicolons.
 */
static void put_csv_cell(struct pm_records *records, const char *const *texts, uint32_t count)
{
	char first = texts[0][strspn(texts[0], " ")];
	bool formula = first && strchr("=+-@\t\r", first);
	bool quoted = count > 1 || strpbrk(texts[0], "\",;\t\r\n");

	if (quoted)
		put_char(records, '"');
	if (formula)
		put_char(records, '\'');
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			put_char(records, ',');
		for (const char *at = texts[i]; *at; at++) {
			if (*at == '"')
				put_char(records, '"');
			put_char(records, *at);
		}
	}
	if (quoted)
		put_char(records, '"');
}

/* Whether the field at this place in the record is the next one that --fields asks for. */
static bool is_next_chosen(const struct pm_records *records, uint32_t place)
{
	const struct pm_field_choice *choice = records->choice;

	return records->written < choice->count && place == choice->place[records->written];
}

/* Writes all that precedes a value. True if the caller is to write the value. */
static bool open_field(struct pm_records *records, const char *key, bool known)
{
	bool json = is_json(records), variable = records->syntax == PM_VARIABLES;

	if (records->choice && !is_next_chosen(records, records->named++))
		return false;
	if (records->written++)
		put_char(records, variable ? '\0' : ',');
	if (json)
		put_char(records, '"');
	if (json || variable || records->heading) {
		if (records->prefix)
			put(records, records->prefix);
		put(records, key);
	}
	if (json)
		put(records, known ? "\":" : "\":null");
	else if (variable)
		put_char(records, '=');
	return known && !records->heading;
}

static void put_texts(struct pm_records *records, const char *const *texts, uint32_t count)
{
	if (records->syntax == PM_CSV && count) {
		put_csv_cell(records, texts, count);
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			put_char(records, ',');
		if (is_json(records))
			put_json_string(records, texts[i]);
		else
			put(records, texts[i]);
	}
}

void pm_field_text(struct pm_records *records, const char *key, const char *text)
{
	if (open_field(records, key, text) && text)
		put_texts(records, &text, 1);
}

void pm_field_texts(struct pm_records *records, const char *key, const char *const *texts,
		    uint32_t count)
{
	if (!open_field(records, key, true))
		return;
	put(records, is_json(records) ? "[" : "");
	put_texts(records, texts, count);
	put(records, is_json(records) ? "]" : "");
}

void pm_field_numbers(struct pm_records *records, const char *key, const uint64_t *numbers,
		      uint32_t count)
{
	const char *quote = records->syntax == PM_CSV && count > 1 ? "\"" : "";

	if (!open_field(records, key, true))
		return;
	put(records, is_json(records) ? "[" : quote);
	for (uint32_t i = 0; i < count; i++)
		fprintf(records->out, "%s%" PRIu64, i ? "," : "", numbers[i]);
	put(records, is_json(records) ? "]" : quote);
}

void pm_field_ratios(struct pm_records *records, const char *key, const double *ratios,
		     uint32_t count)
{
	const char *quote = records->syntax == PM_CSV && count > 1 ? "\"" : "";

	if (!open_field(records, key, true))
		return;
	put(records, is_json(records) ? "[" : quote);
	for (uint32_t i = 0; i < count; i++) {
		put(records, i ? "," : "");
		if (isfinite(ratios[i]) && ratios[i] >= 0)
			fprintf(records->out, "%.4g", ratios[i]);
		else if (is_json(records))
			put(records, "null");
	}
	put(records, is_json(records) ? "]" : quote);
}

void pm_field_guid(struct pm_records *records, const char *key, uint64_t guid)
{
	const char *quote = is_json(records) ? "\"" : "";

	if (open_field(records, key, guid))
		fprintf(records->out, "%s0x%016" PRIx64 "%s", quote, guid, quote);
}

void pm_field_number(struct pm_records *records, const char *key, bool known, uint64_t number)
{
	if (open_field(records, key, known))
		fprintf(records->out, "%" PRIu64, number);
}

void pm_field_real(struct pm_records *records, const char *key, double real, int decimals)
{
	if (open_field(records, key, isfinite(real) && real >= 0))
		fprintf(records->out, "%.*f", decimals, real);
}

void pm_field_signed(struct pm_records *records, const char *key, double figure)
{
	if (open_field(records, key, isfinite(figure)))
		fprintf(records->out, "%g", figure);
}

void pm_field_signed_list(struct pm_records *records, const char *key, const double *figures,
			  uint32_t count)
{
	const char *quote = records->syntax == PM_CSV && count > 1 ? "\"" : "";

	if (!open_field(records, key, count && isfinite(*figures)))
		return;
	put(records, is_json(records) ? "[" : quote);
	for (uint32_t i = 0; i < count && isfinite(figures[i]); i++)
		fprintf(records->out, "%s%g", i ? "," : "", figures[i]);
	put(records, is_json(records) ? "]" : quote);
}

void pm_field_ratio(struct pm_records *records, const char *key, double ratio)
{
	if (open_field(records, key, isfinite(ratio) && ratio >= 0))
		fprintf(records->out, "%.4g", ratio);
}

void pm_field_boolean(struct pm_records *records, const char *key, bool value)
{
	if (open_field(records, key, true))
		put(records, value ? "true" : "false");
}

void pm_field_names(struct pm_records *records, const char *key, pm_set mask,
		    const char *(*name_of)(uint32_t bit))
{
	bool json = is_json(records);
	const char *separator = "";

	if (!open_field(records, key, true))
		return;
	put(records, json ? "[" : "");
	PM_FOR_EACH_BIT(bit, mask) {
		put(records, separator);
		if (json)
			put_json_string(records, name_of(bit));
		else
			put(records, name_of(bit));
		separator = json ? "," : " ";
	}
	put(records, json ? "]" : "");
}

/* A NULL item gives the heading. */
static void put_fields(struct pm_records *records, const void *item)
{
	uint32_t chosen = records->choice ? records->choice->count : 0, passes = 0;

	records->heading = !item;
	records->written = 0;
	/*
	 * "fields" names them in its own order, so it is called again for each that is chosen out
	 * of that order.
	 */
	do {
		records->prefix = NULL;
		records->named = 0;
		records->fields(records, item);
	} while (records->written < chosen && ++passes < chosen);
	if (is_json(records))
		put_char(records, '}');
	if (records->syntax != PM_JSON)
		put_char(records, records->syntax == PM_VARIABLES ? '\0' : '\n');
}

void pm_records_begin(struct pm_records *records, FILE *out, enum pm_syntax syntax,
		      pm_fields_fn *fields, const struct pm_field_choice *choice)
{
	*records = (struct pm_records){ .out = out,
					.fields = fields,
					.syntax = syntax,
					.choice = choice && choice->count ? choice : NULL };
	if (syntax == PM_JSON)
		put(records, "[");
	else if (syntax == PM_CSV)
		put_fields(records, NULL);
}

void pm_records_add(struct pm_records *records, const void *item)
{
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? ",\n" : "\n");
	if (is_json(records))
		put_char(records, '{');
	records->has_record = true;
	put_fields(records, item);
}

void pm_records_end(struct pm_records *records)
{
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? "\n]\n" : "]\n");
}

/* The CSV heading, to be freed; or NULL. */
static char *heading_of(pm_fields_fn *fields)
{
	struct pm_records records;
	char *heading = NULL;
	size_t size;
	FILE *out = open_memstream(&heading, &size);

	if (out) {
		pm_records_begin(&records, out, PM_CSV, fields, NULL);
		fclose(out);
	}
	return heading;
}

static bool choose_field(struct pm_field_choice *choice, const char *heading, const char *name,
			 size_t length, struct pm_error *error)
{
	uint32_t place = 0;

	for (; strcspn(heading, ",\n") != length || strncmp(heading, name, length) != 0; place++) {
		const char *comma = strchr(heading, ',');

		if (!comma)
			return pm_fail(
				error,
				"unknown field \"%.*s\"; the first line of --format csv names them all",
				(int)length, name);
		heading = comma + 1;
	}
	for (uint32_t i = 0; i < choice->count; i++)
		if (choice->place[i] == place)
			return true;
	if (choice->count == PM_MAX_CHOSEN_FIELDS)
		return pm_fail(error, "more than %d fields", PM_MAX_CHOSEN_FIELDS);
	choice->place[choice->count++] = place;
	return true;
}

bool pm_fields_choose(struct pm_field_choice *choice, pm_fields_fn *fields, const char *list,
		      struct pm_error *error)
{
	static const char separators[] = ", ";

	choice->count = 0;
	if (!list)
		return true;

	char *heading = heading_of(fields);
	bool good = true;

	if (!heading)
		return pm_fail(error, "out of memory");
	while (good && *(list += strspn(list, separators))) {
		size_t length = strcspn(list, separators);

		good = choose_field(choice, heading, list, length, error);
		list += length;
	}
	free(heading);
	return good && (choice->count || pm_fail(error, "the list of fields is empty"));
}
