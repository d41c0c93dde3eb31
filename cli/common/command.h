/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a command declares itself, which gives its parsing and its help; and how one is asked. */
#ifndef CLI_COMMON_COMMAND_H
#define CLI_COMMON_COMMAND_H

#include "result.h"

struct command {
	const char *name;
	const char *operands; /* such as "PLAN [PATTERN[:PORT]]", where brackets mean optional */
	const char *summary;
	const char *more; /* the end of "osmperf COMMAND --help" */
	/*
	 * Fills in the result, or returns false with its error set. It prints nothing, changes
	 * nothing and keeps nothing between calls, so many threads may call it at once.
	 */
	bool (*query)(const struct request *request, struct result *result);
	/*
	 * For a command that acts, takes over the terminal, or runs until it is stopped. If a
	 * command has both, the program calls this one. It returns the exit status.
	 */
	int (*run)(const struct request *request, struct pm_error *error);
	const struct option_spec *const *options; /* from OPTIONS(), or NULL */
	uint32_t outputs; /* PM_BIT(enum output) of each; they imply --format and --fields */
	bool monitors;	  /* every failure exits with PM_UNKNOWN, as a monitoring plugin must */
};

#define OPTIONS(...) ((const struct option_spec *const[]){ __VA_ARGS__, NULL })
#define LIVE &option_socket, &option_timeout
#define ANY_SOURCE &option_socket, &option_file, &option_timeout
#define SPAN &span_options[SPAN_SINCE], &span_options[SPAN_UNTIL], &span_options[SPAN_HISTORY]
#define RECORDS (PM_BIT(OUTPUT_TABLE) | PM_BIT(OUTPUT_JSON) | PM_BIT(OUTPUT_CSV))

/* The options that fill in struct request. A command declares any other in its own file. */
extern const struct option_spec option_format, option_fields, option_sort, option_limit,
	option_socket, option_file, option_timeout;

enum { SPAN_SINCE, SPAN_UNTIL, SPAN_HISTORY, SPAN_OPTIONS };
extern const struct option_spec span_options[SPAN_OPTIONS];

/* Adds the command's options to the set. */
void command_options(const struct command *command, struct option_set *set);

/*
 * Gives an option its value, which is NULL or "" if it takes none. An operand may be set so too,
 * under its name in small letters, such as "pattern".
 */
bool request_set(struct request *request, const char *name, const char *value,
		 struct pm_error *error);

/* Sets the next operand. */
bool request_add_operand(struct request *request, const char *word, struct pm_error *error);

/* After those: checks what was given, and fills in the rest of the request. */
bool request_parse(struct request *request, struct pm_error *error);

/* Runs the command's query. The request must last until result_free(), which always follows. */
void request_query(const struct request *request, struct result *result);

static inline int command_failure(const struct command *command, int usual_status)
{
	return command && command->monitors ? PM_UNKNOWN : usual_status;
}

#endif
