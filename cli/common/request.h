/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What is asked of a command, on the command line or as pairs of names and values. */
#ifndef CLI_COMMON_REQUEST_H
#define CLI_COMMON_REQUEST_H

#include "osmperfmgr/health/cables.h"
#include "osmperfmgr/report/formats.h"
#include "osmperfmgr/report/table.h"

#include "source.h"

#define EXIT_USAGE 2
#define MAX_OPERANDS 3
#define MAX_OPTIONS 64 /* of all commands together */

/*
 * Options may come before the command, so the name alone identifies one. Two commands may each
 * declare the same name, if both take a value or neither does.
 */
struct option_spec {
	const char *name;
	const char *value; /* as the help shows it; NULL if it takes none */
	const char *help;
};

/* All zeros is an empty one. */
struct option_set {
	const struct option_spec *spec[MAX_OPTIONS];
	const char *value[MAX_OPTIONS];
	uint32_t count;
};

void option_set_put(struct option_set *set, const struct option_spec *spec, const char *value);

/* Its last value, "" if it has none, or NULL if it is not in the set. */
const char *option_set_get(const struct option_set *set, const struct option_spec *spec);

enum output { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_DOT, OUTPUT_DUMP };

/* The time between --since and --until. */
struct span {
	bool asked;	  /* one of those was given, or --history */
	int64_t since_ms; /* 0 for the start of the history */
	int64_t until_ms; /* never in the future */
};

/* Set its command, and fill it by the calls in command.h. It points to the caller's texts. */
struct request {
	const struct command *command;
	struct option_set given;
	const char *operand[MAX_OPERANDS]; /* NULL where none was given */

	/* The caller may set these. */
	const struct pm_db
		*db; /* from source_load(), to use in place of reading the source again */
	struct pm_screen screen;
	bool on_terminal;
	const struct command *const *all_commands; /* up to a NULL, for one that runs others */

	/* From the options that many commands share. */
	struct source source;
	struct span span;
	const char *history; /* its file, given or not */
	enum output output;
	const struct pm_format *dump; /* for OUTPUT_DUMP */
	enum pm_cable_sort sort;
	uint32_t limit; /* 0 for all */
	bool has_limit;
};

/* For a command's own option: its value, "" if it takes none, or NULL if it was not given. */
static inline const char *request_option(const struct request *request,
					 const struct option_spec *spec)
{
	return option_set_get(&request->given, spec);
}

/* For one that takes a time from 1ms to 24h. *ms stays as it is if the option was not given. */
bool request_duration(const struct request *request, const struct option_spec *spec, uint64_t *ms,
		      struct pm_error *error);

/* The value of --limit, or else 10 for a drawing or a table on a terminal. 0 is all. */
uint32_t request_row_limit(const struct request *request);

static inline enum pm_syntax request_syntax(const struct request *request)
{
	return request->output == OUTPUT_JSON ? PM_JSON : PM_CSV;
}

#endif
