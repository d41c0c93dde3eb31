/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/records.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "osmperfmgr/report/humanize.h"

#define NO_PLACE UINT32_MAX

/* With its prefix and what goes around it. Every key is the program's own. */
#define LONGEST_KEY 256

/* The digits of the largest double, and room for its decimals. */
#define LONGEST_NUMBER (DBL_MAX_10_EXP + 64)

static struct pm_field_choice *chosen_fields;

static bool is_json(const struct pm_records *records)
{
	return records->syntax == PM_JSON || records->syntax == PM_JSON_LINES;
}

static void flush(struct pm_records *records)
{
	fwrite_unlocked(records->buffer, 1, (size_t)(records->pending.at - records->buffer),
			records->out);
	records->pending = pm_builder_on(records->buffer, sizeof(records->buffer));
}

static inline struct pm_builder *room_for(struct pm_records *records, size_t size)
{
	if (size > pm_builder_room(&records->pending))
		flush(records);
	return &records->pending;
}

static inline void put_char(struct pm_records *records, char byte)
{
	pm_build_char(room_for(records, 1), byte);
}

static inline void put(struct pm_records *records, const char *text)
{
	size_t size = strlen(text);
	struct pm_builder *pending = room_for(records, size);

	if (size <= pm_builder_room(pending))
		pm_build_bytes(pending, text, size);
	else
		fwrite_unlocked(text, 1, size, records->out);
}

static void put_json_string(struct pm_records *records, const char *text)
{
	put_char(records, '"');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at == '"' || *at == '\\')
			put_char(records, '\\');
		if (*at < ' ' || *at == 0x7f)
			put(records, pm_short_text("\\u%04x", *at).text);
		else
			put_char(records, (char)*at);
	}
	put_char(records, '"');
}

/* Spreadsheets may trim a cell before they judge it, and some split at semicolons. */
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

/* Keys are most of JSON, so this looks for room once, and keeps its place in a register. */
static void put_key(struct pm_records *records, const char *key, bool known)
{
	struct pm_builder text = *room_for(records, LONGEST_KEY);
	bool json = is_json(records);

	if (json)
		pm_build_char(&text, '"');
	if (records->prefix)
		pm_build_text(&text, records->prefix);
	pm_build_text(&text, key);
	if (json)
		pm_build_text(&text, "\":");
	else if (records->syntax == PM_VARIABLES)
		pm_build_char(&text, '=');
	if (json && !known)
		pm_build_text(&text, "null");
	records->pending = text;
}

/* Writes all that precedes a value. True if the caller is to write the value. */
static bool open_field(struct pm_records *records, const char *key, bool known)
{
	bool json = is_json(records), variable = records->syntax == PM_VARIABLES;

	if (records->choice && is_left_out(records, key))
		return false;
	if (records->has_field)
		put_char(records, variable ? '\0' : ',');
	records->has_field = true;
	if (json || variable || records->heading)
		put_key(records, key, known);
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
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			put_char(records, ',');
		pm_build_number(room_for(records, LONGEST_NUMBER), numbers[i]);
	}
	put(records, is_json(records) ? "]" : quote);
}

void pm_field_guid(struct pm_records *records, const char *key, uint64_t guid)
{
	const char *quote = is_json(records) ? "\"" : "";

	if (!open_field(records, key, guid))
		return;
	put(records, quote);
	pm_build_guid(room_for(records, LONGEST_NUMBER), guid);
	put(records, quote);
}

void pm_field_number(struct pm_records *records, const char *key, bool known, uint64_t number)
{
	if (open_field(records, key, known))
		pm_build_number(room_for(records, LONGEST_NUMBER), number);
}

void pm_field_real(struct pm_records *records, const char *key, double real, int decimals)
{
	if (open_field(records, key, isfinite(real) && real >= 0))
		pm_build_real(room_for(records, LONGEST_NUMBER), real, decimals);
}

void pm_field_ratio(struct pm_records *records, const char *key, double ratio)
{
	if (open_field(records, key, isfinite(ratio) && ratio >= 0))
		put(records, pm_short_text("%.4g", ratio).text);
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
		put_char(records, '}');
	if (records->syntax != PM_JSON)
		put_char(records, records->syntax == PM_VARIABLES ? '\0' : '\n');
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
	records->pending = pm_builder_on(records->buffer, sizeof(records->buffer));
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
	flush(records);
}

void pm_records_add(struct pm_records *records, const void *item)
{
	if (pm_records_refused(records))
		return;
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? ",\n" : "\n");
	if (is_json(records))
		put_char(records, '{');
	records->has_record = true;
	put_fields(records, item);
	flush(records);
}

void pm_records_end(struct pm_records *records)
{
	if (records->syntax == PM_JSON && !pm_records_refused(records))
		fputs_unlocked(records->has_record ? "\n]\n" : "]\n", records->out);
}
