/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Flat records, streamed as a JSON array or as CSV. One function names a record's fields, and so
 * gives the JSON keys, the CSV heading and the values of both. Write errors stay in the stream.
 */
#ifndef OSMPERFMGR_REPORT_RECORDS_H
#define OSMPERFMGR_REPORT_RECORDS_H

#include <stdio.h>

#include "osmperfmgr/health/view.h"

enum pm_syntax {
	PM_JSON,
	PM_CSV,
	PM_JSON_LINES, /* an object on each line, for a stream that has no end */
	PM_VARIABLES,  /* key=value and a NUL for each field, with nothing quoted */
};

#define PM_MAX_CHOSEN_FIELDS 256

struct pm_records;

/* Must name the same fields for every item, and for NULL, which asks for the CSV heading. */
typedef void pm_fields_fn(struct pm_records *records, const void *item);

/* Only some fields, in a given order. All zeros is every field. */
struct pm_field_choice {
	uint32_t count;
	uint32_t place[PM_MAX_CHOSEN_FIELDS]; /* of each, among all that a pm_fields_fn names */
};

struct pm_records {
	FILE *out;
	pm_fields_fn *fields;
	const char *prefix; /* goes before each key; a pm_fields_fn may set it */
	enum pm_syntax syntax;
	const struct pm_field_choice *choice; /* NULL for every field */
	bool heading, has_record;
	uint32_t named, written; /* fields: in this call of "fields", and in this record */
};

/* From a list such as "name,port", or from NULL for every field. */
bool pm_fields_choose(struct pm_field_choice *choice, pm_fields_fn *fields, const char *list,
		      struct pm_error *error);

/* "choice" may be NULL. No other thread may be using the stream. */
void pm_records_begin(struct pm_records *records, FILE *out, enum pm_syntax syntax,
		      pm_fields_fn *fields, const struct pm_field_choice *choice);
void pm_records_add(struct pm_records *records, const void *item);
void pm_records_end(struct pm_records *records);

/* What is not known is null in JSON and empty in CSV: a NULL text, a GUID of 0, a negative real. */
void pm_field_text(struct pm_records *records, const char *key, const char *text);
void pm_field_guid(struct pm_records *records, const char *key, uint64_t guid);
void pm_field_number(struct pm_records *records, const char *key, bool known, uint64_t number);
void pm_field_real(struct pm_records *records, const char *key, double real, int decimals);
void pm_field_boolean(struct pm_records *records, const char *key, bool value);

/* For figures that may be negative. NAN is unknown, and ends a list. */
void pm_field_signed(struct pm_records *records, const char *key, double figure);
void pm_field_signed_list(struct pm_records *records, const char *key, const double *figures,
			  uint32_t count);

/* Four significant digits, with an exponent where that is shorter. */
void pm_field_ratio(struct pm_records *records, const char *key, double ratio);

/* A list in JSON. Elsewhere one text, with commas between the items. */
void pm_field_texts(struct pm_records *records, const char *key, const char *const *texts,
		    uint32_t count);
void pm_field_numbers(struct pm_records *records, const char *key, const uint64_t *numbers,
		      uint32_t count);
void pm_field_ratios(struct pm_records *records, const char *key, const double *ratios,
		     uint32_t count);

/* The names of a mask's bits: a list in JSON, words in CSV. */
void pm_field_names(struct pm_records *records, const char *key, pm_set mask,
		    const char *(*name_of)(uint32_t bit));

/* A port's fields are its ends, then its figures. The figures include the totals. */
void pm_fields_of_ends(struct pm_records *records, const struct pm_port_view *view);
void pm_fields_of_totals(struct pm_records *records, const struct pm_port_view *view);
void pm_fields_of_figures(struct pm_records *records, const struct pm_port_view *view);

/* Last in a record, because new CSV columns go at the end. "peer" may be NULL. */
void pm_fields_of_later_counters(struct pm_records *records, const struct pm_port_view *view,
				 const struct pm_port_view *peer, bool with_figures);

#endif
