/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NO_PLACE UINT32_MAX

static struct pm_field_choice *chosen_fields;

static bool is_json(const struct pm_records *records)
{
	return records->syntax == PM_JSON || records->syntax == PM_JSON_LINES;
}

static void put(struct pm_records *records, const char *text)
{
	fputs_unlocked(text, records->out);
}

static void put_json_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc_unlocked('\\', out);
		if (*at < ' ' || *at == 0x7f)
			fprintf(out, "\\u%04x", *at);
		else
			putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
}

/* Spreadsheets may trim a cell before they judge it, and some split at semicolons. */
static void put_csv_cell(FILE *out, const char *const *texts, uint32_t count)
{
	char first = texts[0][strspn(texts[0], " ")];
	bool formula = first && strchr("=+-@\t\r", first);
	bool quoted = count > 1 || strpbrk(texts[0], "\",;\t\r\n");

	if (quoted)
		putc_unlocked('"', out);
	if (formula)
		putc_unlocked('\'', out);
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			putc_unlocked(',', out);
		for (const char *at = texts[i]; *at; at++) {
			if (*at == '"')
				putc_unlocked('"', out);
			putc_unlocked(*at, out);
		}
	}
	if (quoted)
		putc_unlocked('"', out);
}

static bool is_sought(const struct pm_records *records, const char *key)
{
	const char *prefix = records->prefix ? records->prefix : "";
	size_t length = strlen(prefix);

	return length + strlen(key) == records->sought_length &&
	       !strncmp(records->sought, prefix, length) &&
	       !strncmp(records->sought + length, key, strlen(key));
}

static bool is_left_out(struct pm_records *records, const char *key)
{
	uint32_t place = records->place++;

	if (records->sought && is_sought(records, key))
		records->found = place;
	if (records->sought || records->written == records->choice->count ||
	    place != records->choice->place[records->written])
		return true;
	records->written++;
	return false;
}

/* Writes all that precedes a value. True if the caller is to write the value. */
static bool open_field(struct pm_records *records, const char *key, bool known)
{
	bool json = is_json(records), variable = records->syntax == PM_VARIABLES;

	if (records->choice && is_left_out(records, key))
		return false;
	if (records->has_field)
		putc_unlocked(variable ? '\0' : ',', records->out);
	records->has_field = true;
	if (json)
		putc_unlocked('"', records->out);
	if (json || variable || records->heading) {
		if (records->prefix)
			put(records, records->prefix);
		put(records, key);
	}
	if (json)
		put(records, known ? "\":" : "\":null");
	else if (variable)
		putc_unlocked('=', records->out);
	return known && !records->heading;
}

static void put_texts(struct pm_records *records, const char *const *texts, uint32_t count)
{
	if (records->syntax == PM_CSV && count) {
		put_csv_cell(records->out, texts, count);
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			putc_unlocked(',', records->out);
		if (is_json(records))
			put_json_string(records->out, texts[i]);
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

void pm_field_guid(struct pm_records *records, const char *key, uint64_t guid)
{
	const char *quote = is_json(records) ? "\"" : "";

	if (open_field(records, key, guid))
		fprintf(records->out, "%s0x%016" PRIx64 "%s", quote, guid, quote);
}

void pm_field_number(struct pm_records *records, const char *key, bool known, uint64_t number)
{
	if (!open_field(records, key, known))
		return;
	/* Most of a fabric's numbers are 0, and printf would be most of a dump's time. */
	if (number)
		fprintf(records->out, "%" PRIu64, number);
	else
		putc_unlocked('0', records->out);
}

void pm_field_real(struct pm_records *records, const char *key, double real, int decimals)
{
	if (open_field(records, key, isfinite(real) && real >= 0))
		fprintf(records->out, "%.*f", decimals, real);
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
		fprintf(records->out, json ? "%s\"%s\"" : "%s%s", separator, name_of(bit));
		separator = json ? "," : " ";
	}
	put(records, json ? "]" : "");
}

static void name_fields(struct pm_records *records, const void *item)
{
	records->heading = !item;
	records->prefix = NULL;
	records->place = 0;
	records->fields(records, item);
}

static void put_fields(struct pm_records *records, const void *item)
{
	records->has_field = false;
	records->written = 0;
	name_fields(records, item);
	/* A pass writes the chosen fields for as long as they come in the record's own order. */
	for (uint32_t pass = 1; records->choice && pass < records->choice->count &&
				records->written < records->choice->count;
	     pass++)
		name_fields(records, item);
	if (is_json(records))
		putc_unlocked('}', records->out);
	if (records->syntax != PM_JSON)
		putc_unlocked(records->syntax == PM_VARIABLES ? '\0' : '\n', records->out);
}

static void choose_field(struct pm_records *records, const char *name, size_t length)
{
	struct pm_field_choice *choice = records->choice;

	records->sought = name;
	records->sought_length = length;
	records->found = NO_PLACE;
	name_fields(records, NULL);
	records->sought = NULL;
	for (uint32_t i = 0; i < choice->count; i++)
		if (choice->place[i] == records->found)
			return;
	if (records->found == NO_PLACE)
		pm_fail(&choice->error,
			"unknown field \"%.*s\"; the first line of --format csv names them all",
			(int)length, name);
	else if (choice->count == PM_MAX_CHOSEN_FIELDS)
		pm_fail(&choice->error, "more than %d fields", PM_MAX_CHOSEN_FIELDS);
	else
		choice->place[choice->count++] = records->found;
}

bool pm_records_refused(const struct pm_records *records)
{
	return records->choice && *records->choice->error.text;
}

static void choose_fields(struct pm_records *records)
{
	static const char separators[] = ", ";
	struct pm_field_choice *choice = records->choice;
	const char *name = choice->list;

	choice->count = 0;
	for (name += strspn(name, separators); *name && !pm_records_refused(records);
	     name += strspn(name, separators)) {
		size_t length = strcspn(name, separators);

		choose_field(records, name, length);
		name += length;
	}
	if (!choice->count && !pm_records_refused(records))
		pm_fail(&choice->error, "the list of fields is empty");
}

void pm_records_choose(struct pm_field_choice *choice)
{
	chosen_fields = choice;
}

void pm_records_begin(struct pm_records *records, FILE *out, enum pm_syntax syntax,
		      pm_fields_fn *fields)
{
	*records = (struct pm_records){ .out = out, .fields = fields, .syntax = syntax };
	if (chosen_fields && syntax != PM_VARIABLES) {
		records->choice = chosen_fields;
		choose_fields(records);
	}
	if (pm_records_refused(records))
		return;
	if (syntax == PM_JSON)
		put(records, "[");
	else if (syntax == PM_CSV)
		put_fields(records, NULL);
}

void pm_records_add(struct pm_records *records, const void *item)
{
	if (pm_records_refused(records))
		return;
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? ",\n" : "\n");
	if (is_json(records))
		putc_unlocked('{', records->out);
	records->has_record = true;
	put_fields(records, item);
}

void pm_records_end(struct pm_records *records)
{
	if (records->syntax == PM_JSON && !pm_records_refused(records))
		put(records, records->has_record ? "\n]\n" : "]\n");
}
