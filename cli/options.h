/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options of the command line. One table drives their parsing and their help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "common/request.h"

/* Sets of options are masks of PM_BIT(id). */
enum option_id {
	OPTION_FORMAT,
	OPTION_SORT,
	OPTION_LIMIT,
	OPTION_DETAILS,
	OPTION_INTERVAL,
	OPTION_WAIT,
	OPTION_SOCKET,
	OPTION_FILE,
	OPTION_TIMEOUT,
	OPTION_HELP,
	OPTION_VERSION,
	OPTIONS
};

struct arguments {
	const char *value[OPTIONS];
	uint32_t given;
	/* What was not taken as an option, in order, then NULL. This overwrites argv. */
	char **words;
	int word_count;
	const char *unknown; /* the first option that is not in the mask */
	const char *lacking; /* an option that came last and lacks its value */
};

/* Takes the options in the mask from anywhere before "--". */
void arguments_split(struct arguments *arguments, int argc, char **argv, uint32_t mask);

/* Fills in all but the operands. "outputs" has PM_BIT(enum output) for each allowed format. */
bool arguments_apply(const struct arguments *arguments, uint32_t outputs, struct request *request,
		     struct pm_error *error);

const char *option_name(uint32_t id);
void options_help(uint32_t mask);

#endif
