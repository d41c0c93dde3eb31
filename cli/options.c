/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "options.h"

#include <getopt.h>
#include <strings.h>

#define FIRST_OPTION_CODE 256
#define DEFAULT_INTERVAL_MS 2000
#define LONGEST_DURATION_MS 86400000

static const struct {
	const char *name, *value, *help;
} options[OPTIONS] = {
	[OPTION_FORMAT] = { "format", "FORMAT", "table (the default), json or csv" },
	[OPTION_SORT] = { "sort", "KEY", "errors (the default), congestion or load" },
	[OPTION_LIMIT] = { "limit", "N", "only the first N cables; 0 for all" },
	[OPTION_DETAILS] = { "details", NULL, "list every counter under each port" },
	[OPTION_INTERVAL] = { "interval", "TIME", "between refreshes, such as 500ms (default 2s)" },
	[OPTION_WAIT] = { "wait", NULL, "return when the sweep has ended" },
	[OPTION_SOCKET] = { "socket", "PATH", "ask this manager; not needed if only one runs" },
	[OPTION_FILE] = { "file", "STATE", "answer from a saved state, with no opensm" },
	[OPTION_TIMEOUT] = { "timeout", "TIME", "give up on the manager after this (default 10s)" },
	[OPTION_HELP] = { "help", NULL, "show this help, or a command's" },
	[OPTION_VERSION] = { "version", NULL, "show the version" },
};

static const char *const output_names[OUTPUT_DUMP] = { "table", "json", "csv", "dot" };

const char *option_name(uint32_t id)
{
	return options[id].name;
}

void options_help(uint32_t mask)
{
	PM_FOR_EACH_BIT(id, mask) {
		const char *value = options[id].value ? options[id].value : "";

		printf("  --%-20s %s\n", pm_short_text("%s %s", options[id].name, value).text,
		       options[id].help);
	}
}

static void take(struct arguments *arguments, uint32_t id)
{
	arguments->given |= PM_BIT(id);
	arguments->value[id] = optarg;
}

void arguments_split(struct arguments *arguments, int argc, char **argv, uint32_t mask)
{
	struct option known[OPTIONS + 1] = { 0 }, *next = known;
	/* "-" returns operands in order. "::" makes getopt take all of "-hxyz" in one step. */
	const char *letters = mask & PM_BIT(OPTION_HELP) ? "-:h::V::" : "-:";
	int code, word = 1;

	PM_FOR_EACH_BIT(id, mask)
		*next++ = (struct option){ options[id].name,
					   options[id].value ? required_argument : no_argument,
					   NULL, (int)(FIRST_OPTION_CODE + id) };
	*arguments = (struct arguments){ .words = argv + 1 };
	for (optind = 0; (code = getopt_long(argc, argv, letters, known, NULL)) != -1;
	     word = optind) {
		if (code >= FIRST_OPTION_CODE) {
			take(arguments, (uint32_t)code - FIRST_OPTION_CODE);
		} else if (code == 'h' || code == 'V') {
			take(arguments, code == 'h' ? OPTION_HELP : OPTION_VERSION);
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

static bool parse_output(const char *name, uint32_t outputs, struct request *request,
			 struct pm_error *error)
{
	struct pm_short_text choices = pm_short_text("table");
	struct pm_error dumps;

	if (!name)
		return true;
	PM_FOR_EACH_BIT(output, outputs & (PM_BIT(OUTPUT_DUMP) - 1)) {
		request->output = output;
		if (!strcasecmp(name, output_names[output]))
			return true;
		if (output != OUTPUT_TABLE)
			choices = pm_short_text("%s, %s", choices.text, output_names[output]);
	}
	if (!(outputs & PM_BIT(OUTPUT_DUMP)))
		return pm_fail(error, "unknown format \"%s\": use one of %s", name, choices.text);
	request->output = OUTPUT_DUMP;
	request->dump = pm_format_find(name, &dumps);
	return request->dump || pm_fail(error, "%s, or table", dumps.text);
}

static bool parse_time(const struct arguments *arguments, uint32_t id, uint64_t *ms,
		       struct pm_error *error)
{
	const char *text = arguments->value[id];

	if (!text || (pm_parse_duration(text, 1000, ms) && *ms && *ms <= LONGEST_DURATION_MS))
		return true;
	return pm_fail(error, "--%s takes a time from 1ms to 24h, not \"%s\"", options[id].name,
		       text);
}

static bool parse_limit(const char *text, struct request *request, struct pm_error *error)
{
	uint64_t limit = 0;

	if (text && !pm_parse_number(text, &limit))
		return pm_fail(error, "--limit takes a whole number, not \"%s\"", text);
	request->has_limit = text;
	request->limit = (uint32_t)PM_MIN(limit, UINT32_MAX);
	return true;
}

bool arguments_apply(const struct arguments *arguments, uint32_t outputs, struct request *request,
		     struct pm_error *error)
{
	*request = (struct request){
		.source.socket = arguments->value[OPTION_SOCKET],
		.source.file = arguments->value[OPTION_FILE],
		.interval_ms = DEFAULT_INTERVAL_MS,
		.wait = arguments->given & PM_BIT(OPTION_WAIT),
		.details = arguments->given & PM_BIT(OPTION_DETAILS),
	};
	if (arguments->lacking)
		return pm_fail(error, "%s needs a value", arguments->lacking);
	if (request->source.socket && request->source.file)
		return pm_fail(error, "give --socket or --file, not both");
	return parse_output(arguments->value[OPTION_FORMAT], outputs, request, error) &&
	       pm_cable_sort_parse(arguments->value[OPTION_SORT], &request->sort, error) &&
	       parse_limit(arguments->value[OPTION_LIMIT], request, error) &&
	       parse_time(arguments, OPTION_INTERVAL, &request->interval_ms, error) &&
	       parse_time(arguments, OPTION_TIMEOUT, &request->source.timeout_ms, error);
}
