/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a query answers, and the one printer that makes a table, JSON or CSV of it. */
#ifndef CLI_COMMON_RESULT_H
#define CLI_COMMON_RESULT_H

#include "request.h"

#define MAX_KEPT 8

/* Text in memory. Once the query has returned, "text" has all that it wrote to "stream". */
struct text_buffer {
	FILE *stream;
	char *text;
	size_t size;
};

struct result {
	const struct request *request;
	int status;		  /* to exit with */
	struct pm_error error;	  /* or ""; with rows, it is the reason for a status other than 0 */
	struct text_buffer notes; /* lines for the user that are no part of the output */

	struct pm_rows rows;		 /* there are none while rows.each is NULL */
	struct text_buffer above, below; /* the lines around a table; JSON and CSV leave them out */
	/* For a format of the command's own, in place of the rows. False if memory is short. */
	bool (*write)(FILE *out, const struct result *result);

	struct pm_field_choice fields;
	struct {
		void *thing;
		void (*release)(void *thing);
	} kept[MAX_KEPT];
	uint32_t kept_count;
};

/* Called before and after a query. False if memory is short; result_free() follows anyway. */
bool result_open(struct result *result, const struct request *request);
bool result_close(struct result *result);
void result_free(struct result *result);

/* In the request's format. False if memory is short; write errors stay in the stream. */
bool result_print(FILE *out, const struct result *result);

/* Adds a line to the notes. */
void result_note(struct result *result, const char *format, ...) PM_PRINTF(2, 3);

/* Keeps what the rows need until result_free(), which releases the newest first. */
void *result_keep(struct result *result, void *thing, void (*release)(void *thing));
const struct pm_db *result_keep_db(struct result *result, struct pm_db *db);

/* Zeroed memory that lasts until result_free(), or NULL with the error set. */
void *result_allocate(struct result *result, size_t count, size_t size);

/* The request's shared DB, or one from its source that is kept. NULL with the error set. */
const struct pm_db *result_load(struct result *result);

#endif
