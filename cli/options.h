/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Splits the command line into options and words. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "common/command.h"

extern const struct option_spec option_help, option_version;

struct arguments {
	struct option_set given;
	/* What was not taken as an option, in order, then NULL. This overwrites argv. */
	char **words;
	int word_count;
	const char *unknown; /* the first option that is not among the known */
	const char *lacking; /* an option that came last and lacks its value */
};

/* Takes the known options from anywhere before "--". It uses getopt, so it is for main() alone. */
void arguments_split(struct arguments *arguments, int argc, char **argv,
		     const struct option_set *known);

void options_help(const struct option_set *set);

#endif
