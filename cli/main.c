/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The table of commands, their help, and the choice of the one to run. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "export/export.h"
#include "options.h"

#define ALL_OPTIONS (PM_BIT(OPTIONS) - 1)
#define LIVE (PM_BIT(OPTION_SOCKET) | PM_BIT(OPTION_TIMEOUT))
#define ANY_SOURCE (LIVE | PM_BIT(OPTION_FILE))
#define RECORDS (PM_BIT(OUTPUT_TABLE) | PM_BIT(OUTPUT_JSON) | PM_BIT(OUTPUT_CSV))

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *more; /* the end of "osmperf COMMAND --help" */
	command_fn *run;
	/* In place of "run", for a command that parses the rest of its own line. */
	int (*main)(const struct source *source, int argc, char **argv, struct pm_error *error);
	uint32_t options; /* --format is implied if "outputs" is not 0 */
	uint32_t outputs;
	int least_operands, most_operands;
	bool monitors; /* every failure is CHECK_UNKNOWN */
};

static const struct command commands[] = {
	{
		.name = "links",
		.summary = "rank the cables, worst first",
		.more = "A table on a terminal stops at 10 cables unless --limit is given.\n"
			"--format dot draws the fabric for Graphviz, with the bad links coloured.\n",
		.run = command_links,
		.options = ANY_SOURCE | PM_BIT(OPTION_SORT) | PM_BIT(OPTION_LIMIT),
		.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
	},
	{
		.name = "ports",
		.operands = "[PATTERN[:PORT]]",
		.summary = "show the totals, rates and state of ports",
		.more = "PATTERN is a node's name, a glob, a GUID or a LID. One port implies --details.\n"
			"--format also takes the dump formats: text, mach and prometheus.\n",
		.run = command_ports,
		.options = ANY_SOURCE | PM_BIT(OPTION_DETAILS),
		.outputs = RECORDS | PM_BIT(OUTPUT_DUMP),
		.most_operands = 1,
	},
	{
		.name = "top",
		.summary = "watch the ranking of cables live",
		.more = "Keys: e, c and l sort; the arrows choose a cable; q quits.\n",
		.run = command_top,
		.options = ANY_SOURCE | PM_BIT(OPTION_SORT) | PM_BIT(OPTION_LIMIT) |
			   PM_BIT(OPTION_INTERVAL),
	},
	{
		.name = "check",
		.summary = "list the active alerts, as a monitoring plugin",
		.more = "Exits 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN).\n",
		.run = command_check,
		.options = ANY_SOURCE,
		.outputs = RECORDS,
		.monitors = true,
	},
	{
		.name = "snapshot",
		.summary = "write the present state to stdout, for --file and diff",
		.run = command_snapshot,
		.options = LIVE,
	},
	{
		.name = "diff",
		.operands = "BEFORE AFTER",
		.summary = "show what grew between two saved states",
		.more = "Each is a state file, or the output of \"osmperf snapshot\".\n",
		.run = command_diff,
		.outputs = RECORDS,
		.least_operands = 2,
		.most_operands = 2,
	},
	{
		.name = "status",
		.summary = "show the manager's state and figures",
		.run = command_status,
		.options = ANY_SOURCE,
		.outputs = RECORDS,
	},
	{
		.name = "enable",
		.summary = "start sweeping",
		.run = command_enable,
		.options = LIVE,
	},
	{
		.name = "disable",
		.summary = "stop sweeping, and keep the totals",
		.run = command_disable,
		.options = LIVE,
	},
	{
		.name = "sweep",
		.summary = "read the counters now",
		.more = "With --wait, the default timeout is 10m; the manager gives up after 5m.\n",
		.run = command_sweep,
		.options = LIVE | PM_BIT(OPTION_WAIT),
	},
	{
		.name = "clear",
		.summary = "start every total again from 0",
		.more = "The hardware's counters are not touched.\n",
		.run = command_clear,
		.options = LIVE,
	},
	{
		.name = "reload",
		.summary = "read osmperfmgr.conf again, and say what changed",
		.run = command_reload,
		.options = LIVE,
	},
	{
		.name = "export",
		.summary = "serve the counters to Prometheus",
		.main = export_main,
		.options = ANY_SOURCE,
	},
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; name && i < PM_ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	return NULL;
}

static uint32_t options_of(const struct command *command)
{
	return command->options | (command->outputs ? PM_BIT(OPTION_FORMAT) : 0);
}

static struct pm_short_text synopsis(const struct command *command)
{
	return command->operands ? pm_short_text("%s %s", command->name, command->operands) :
				   pm_short_text("%s", command->name);
}

static void general_help(void)
{
	puts("Usage: osmperf [--socket PATH | --file STATE] COMMAND [OPTION]...\n"
	     "Finds bad InfiniBand cables, from the counters that osmperfmgr keeps in opensm.\n"
	     "\nCommands:");
	for (size_t i = 0; i < PM_ARRAY_SIZE(commands); i++)
		printf("  %-22s %s\n", synopsis(&commands[i]).text, commands[i].summary);
	puts("\nOptions, before or after the command:");
	options_help(ALL_OPTIONS);
	puts("\n\"osmperf COMMAND --help\" shows one command's options. See also osmperf(8).");
}

static void command_help(const struct command *command)
{
	printf("Usage: osmperf %s [OPTION]...\n  %s\n\n", synopsis(command).text, command->summary);
	options_help(options_of(command));
	if (command->more)
		printf("\n%s", command->more);
}

static bool check_usage(const struct command *command, const struct arguments *arguments,
			struct pm_error *error)
{
	int operands = arguments->word_count - 1;
	uint32_t unwanted;

	if (arguments->unknown)
		return pm_fail(error, "unknown option %s", arguments->unknown);
	if (!command)
		return operands < 0 ? pm_fail(error, "no command given") :
				      pm_fail(error, "unknown command \"%s\"", arguments->words[0]);
	unwanted = arguments->given & ~options_of(command);
	if (unwanted)
		return pm_fail(error, "%s does not take --%s", command->name,
			       option_name((uint32_t)__builtin_ctz(unwanted)));
	if (operands < command->least_operands)
		return pm_fail(error, "%s needs %s", command->name, command->operands);
	if (operands > command->most_operands)
		return pm_fail(error, "unexpected \"%s\" after %s",
			       arguments->words[command->most_operands + 1], command->name);
	return true;
}

static int usage_failure(const struct command *command, struct pm_error *error)
{
	struct pm_error cause = *error;

	pm_fail(error, "%s; try \"osmperf %s%s--help\"", cause.text, command ? command->name : "",
		command ? " " : "");
	return command && command->monitors ? CHECK_UNKNOWN : EXIT_USAGE;
}

/* Runs a command that parses its own options: it gets its name, then all but the common options. */
static int hand_over(const struct command *command, int argc, char **argv, struct pm_error *error)
{
	struct arguments arguments;
	struct request request;
	int status;

	arguments_split(&arguments, argc, argv, command->options);
	if (!arguments_apply(&arguments, 0, &request, error))
		return usage_failure(command, error);
	for (char **word = arguments.words; *word; word++) {
		char *name = *word;

		if (find_command(name) != command)
			continue;
		memmove(arguments.words + 1, arguments.words,
			(size_t)(word - arguments.words) * sizeof(*word));
		arguments.words[0] = name;
		break;
	}
	status = command->main(&request.source, arguments.word_count, arguments.words, error);
	return status == EXIT_USAGE ? usage_failure(command, error) : status;
}

static int run(const struct command *command, const struct arguments *arguments,
	       struct pm_error *error)
{
	struct request request;

	if (arguments->given & PM_BIT(OPTION_VERSION)) {
		puts("osmperf " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (arguments->given & PM_BIT(OPTION_HELP) && (command || !arguments->word_count)) {
		command ? command_help(command) : general_help();
		return EXIT_SUCCESS;
	}
	if (!check_usage(command, arguments, error) || !command ||
	    !arguments_apply(arguments, command->outputs, &request, error))
		return usage_failure(command, error);
	for (int i = 1; i < arguments->word_count; i++)
		request.operand[i - 1] = arguments->words[i];
	return command->run(&request, error);
}

/* After an option that we do not know, the first word may be its value. */
static const struct command *command_meant(const struct arguments *arguments)
{
	const struct command *command = find_command(arguments->words[0]);

	for (int i = 1; !command && arguments->unknown && i < arguments->word_count; i++)
		command = find_command(arguments->words[i]);
	return command;
}

int main(int argc, char **argv)
{
	size_t argv_size = ((size_t)argc + 1) * sizeof(*argv);
	char **scratch = malloc(argv_size);
	const struct command *command;
	struct pm_error error = { "" };
	struct arguments arguments;
	int status;

	if (!scratch) {
		perror("osmperf");
		return CHECK_UNKNOWN;
	}
	/* Names are UTF-8 whatever the user's locale, and numbers stay as scripts expect them. */
	setlocale(LC_CTYPE, "C.UTF-8");
	arguments_split(&arguments, argc, memcpy(scratch, argv, argv_size), ALL_OPTIONS);
	command = command_meant(&arguments);
	if (command && command->main && !(arguments.given & PM_BIT(OPTION_VERSION)))
		status = hand_over(command, argc, argv, &error);
	else
		status = run(command, &arguments, &error);
	free(scratch);
	if (fflush(stdout) || ferror(stdout)) {
		pm_fail(&error, "cannot write the output: %m");
		status = command && command->monitors ? CHECK_UNKNOWN : EXIT_FAILURE;
	}
	if (*error.text)
		fprintf(stderr, "osmperf: %s\n", error.text);
	return status;
}
