/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "options.h"

#include <getopt.h>

#define FIRST_OPTION_CODE 256

const struct option_spec option_help = { "help", NULL, "show this help, or a command's" },
			 option_version = { "version", NULL, "show the version" };

void options_help(const struct option_set *set)
{
	for (uint32_t i = 0; i < set->count; i++) {
		const struct option_spec *spec = set->spec[i];

		printf("  --%-20s %s\n",
		       pm_short_text("%s %s", spec->name, spec->value ? spec->value : "").text,
		       spec->help);
	}
}

void arguments_split(struct arguments *arguments, int argc, char **argv,
		     const struct option_set *known)
{
	struct option table[MAX_OPTIONS + 1] = { 0 };
	/* "-" returns operands in order. "::" makes getopt take all of "-hxyz" in one step. */
	const char *letters = option_set_get(known, &option_help) ? "-:h::V::" : "-:";
	int code, word = 1;

	for (uint32_t i = 0; i < known->count; i++)
		table[i] = (struct option){ known->spec[i]->name,
					    known->spec[i]->value ? required_argument : no_argument,
					    NULL, (int)(FIRST_OPTION_CODE + i) };
	*arguments = (struct arguments){ .words = argv + 1 };
	for (optind = 0; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;
	     word = optind) {
		if (code >= FIRST_OPTION_CODE) {
			option_set_put(&arguments->given, known->spec[code - FIRST_OPTION_CODE],
				       optarg);
		} else if (code == 'h' || code == 'V') {
			option_set_put(&arguments->given,
				       code == 'h' ? &option_help : &option_version, NULL);
		} else if (code == ':') {
			arguments->lacking = argv[word];
		} else {
			if (code == '?' && !arguments->unknown)
				arguments->unknown = argv[word];
			/* getopt stays on a word such as "-xyz" for each of its letters. */
			if (optind > word)
				arguments->words[arguments->word_count++] = argv[word];
		}
	}
	while (optind < argc)
		arguments->words[arguments->word_count++] = argv[optind++];
	arguments->words[arguments->word_count] = NULL;
}
