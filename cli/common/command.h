/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a command declares itself. main.c takes its parsing and its help from this. */
#ifndef CLI_COMMON_COMMAND_H
#define CLI_COMMON_COMMAND_H

#include "request.h"

/* Writes to stdout and returns the exit status. The caller prints the error, if one was set. */
typedef int command_fn(const struct request *request, struct pm_error *error);

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *more; /* the end of "osmperf COMMAND --help" */
	command_fn *run;
	/* In place of "run", for a command that parses the rest of its own line. */
	int (*main)(const struct source *source, int argc, char **argv, struct pm_error *error);
	const struct option_spec *const *options; /* from OPTIONS(), or NULL */
	uint32_t outputs; /* PM_BIT(enum output) of each; they imply --format and --fields */
	int least_operands, most_operands;
	bool monitors; /* every failure is CHECK_UNKNOWN */
};

#define OPTIONS(...) ((const struct option_spec *const[]){ __VA_ARGS__, NULL })
#define LIVE &option_socket, &option_timeout
#define ANY_SOURCE &option_socket, &option_file, &option_timeout
#define SPAN &span_options[SPAN_SINCE], &span_options[SPAN_UNTIL], &span_options[SPAN_HISTORY]
#define RECORDS (PM_BIT(OUTPUT_TABLE) | PM_BIT(OUTPUT_JSON) | PM_BIT(OUTPUT_CSV))

/* The options that fill in struct request. A command declares any other in its own file. */
extern const struct option_spec option_format, option_fields, option_sort, option_limit, option_bad,
	option_details, option_interval, option_for, option_alert, option_reason, option_socket,
	option_file, option_timeout;

enum { SPAN_SINCE, SPAN_UNTIL, SPAN_HISTORY, SPAN_OPTIONS };
extern const struct option_spec span_options[SPAN_OPTIONS];

/* Fills in the request from its "given". */
bool request_parse(struct request *request, const struct command *command, struct pm_error *error);

#endif
