/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/records.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

static void put_csv_cell(FILE *out, const char *text)
{
	/* Spreadsheets may trim a cell before they judge it, and some split at semicolons. */
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@\t\r", first);
	bool quoted = strpbrk(text, "\",;\t\r\n");

	if (quoted)
		putc_unlocked('"', out);
	if (formula)
		putc_unlocked('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			putc_unlocked('"', out);
		putc_unlocked(*at, out);
	}
	if (quoted)
		putc_unlocked('"', out);
}

/* Writes all that precedes a value. True if the caller is to write the value. */
static bool open_field(struct pm_records *records, const char *key, bool known)
{
	bool json = records->syntax == PM_JSON;

	if (records->has_field)
		putc_unlocked(',', records->out);
	records->has_field = true;
	if (json)
		putc_unlocked('"', records->out);
	if (json || records->heading) {
		if (records->prefix)
			put(records, records->prefix);
		put(records, key);
	}
	if (json)
		put(records, known ? "\":" : "\":null");
	return known && !records->heading;
}

void pm_field_text(struct pm_records *records, const char *key, const char *text)
{
	if (!open_field(records, key, text) || !text)
		return;
	if (records->syntax == PM_JSON)
		put_json_string(records->out, text);
	else
		put_csv_cell(records->out, text);
}

void pm_field_guid(struct pm_records *records, const char *key, uint64_t guid)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	pm_field_text(records, key, guid ? text : NULL);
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

void pm_field_boolean(struct pm_records *records, const char *key, bool value)
{
	if (open_field(records, key, true))
		put(records, value ? "true" : "false");
}

void pm_field_names(struct pm_records *records, const char *key, pm_set mask,
		    const char *(*name_of)(uint32_t bit))
{
	bool json = records->syntax == PM_JSON;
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

static void put_fields(struct pm_records *records, const void *item)
{
	records->has_field = false;
	records->heading = !item;
	records->prefix = NULL;
	records->fields(records, item);
	put(records, records->syntax == PM_JSON ? "}" : "\n");
}

void pm_records_begin(struct pm_records *records, FILE *out, enum pm_syntax syntax,
		      pm_fields_fn *fields)
{
	*records = (struct pm_records){ .out = out, .fields = fields, .syntax = syntax };
	if (syntax == PM_JSON)
		put(records, "[");
	else
		put_fields(records, NULL);
}

void pm_records_add(struct pm_records *records, const void *item)
{
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? ",\n{" : "\n{");
	records->has_record = true;
	put_fields(records, item);
}

void pm_records_end(struct pm_records *records)
{
	if (records->syntax == PM_JSON)
		put(records, records->has_record ? "\n]\n" : "]\n");
}
