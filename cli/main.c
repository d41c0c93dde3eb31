/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands' help, and the choice of the one to run. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "export/export.h"
#include "options.h"

static const struct command export_command = {
	.name = "export",
	.summary = "serve the counters to Prometheus",
	.main = export_main,
	.options = OPTIONS(ANY_SOURCE),
};

#define ADDRESS(name) &name##_command,
static const struct command *const commands[] = { COMMANDS(ADDRESS) & export_command };

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; name && i < PM_ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	return NULL;
}

static struct option_set options_of(const struct command *command)
{
	struct option_set set = { 0 };

	options_add_those_of(&set, command);
	return set;
}

static struct option_set all_options(void)
{
	struct option_set set = { 0 };

	for (size_t i = 0; i < PM_ARRAY_SIZE(commands); i++)
		options_add_those_of(&set, commands[i]);
	option_set_put(&set, &option_help, NULL);
	option_set_put(&set, &option_version, NULL);
	return set;
}

static struct pm_short_text synopsis(const struct command *command)
{
	return command->operands ? pm_short_text("%s %s", command->name, command->operands) :
				   pm_short_text("%s", command->name);
}

static void general_help(void)
{
	struct option_set options = all_options();

	puts("Usage: osmperf [--socket PATH | --file STATE] COMMAND [OPTION]...\n"
	     "Finds bad InfiniBand cables, from the counters in osmperfmgr or osmperfd.\n"
	     "\nCommands:");
	for (size_t i = 0; i < PM_ARRAY_SIZE(commands); i++)
		printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nOptions, before or after the command:");
	options_help(&options);
	puts("\n\"osmperf COMMAND --help\" shows its operands and options. See also osmperf(8).");
}

static void command_help(const struct command *command)
{
	struct option_set options = options_of(command);

	printf("Usage: osmperf %s [OPTION]...\n  %s\n\n", synopsis(command).text, command->summary);
	options_help(&options);
	if (command->more)
		printf("\n%s", command->more);
}

static bool check_usage(const struct command *command, const struct arguments *arguments,
			struct pm_error *error)
{
	int operands = arguments->word_count - 1;
	struct option_set allowed;

	if (arguments->unknown)
		return pm_fail(error, "unknown option %s", arguments->unknown);
	if (!command)
		return operands < 0 ? pm_fail(error, "no command given") :
				      pm_fail(error, "unknown command \"%s\"", arguments->words[0]);
	allowed = options_of(command);
	for (uint32_t i = 0; i < arguments->given.count; i++)
		if (!option_set_get(&allowed, arguments->given.spec[i]))
			return pm_fail(error, "%s does not take --%s", command->name,
				       arguments->given.spec[i]->name);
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

static bool make_request(struct request *request, const struct command *command,
			 const struct arguments *arguments, struct pm_error *error)
{
	*request = (struct request){ .given = arguments->given };
	if (arguments->lacking)
		return pm_fail(error, "%s needs a value", arguments->lacking);
	return request_parse(request, command, error);
}

/* Runs a command that parses its own options: it gets its name, then all but the common options. */
static int hand_over(const struct command *command, int argc, char **argv, struct pm_error *error)
{
	struct option_set options = options_of(command);
	struct arguments arguments;
	struct request request;
	int status;

	arguments_split(&arguments, argc, argv, &options);
	if (!make_request(&request, command, &arguments, error))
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

static int run_with_fields(const struct command *command, const struct request *request,
			   struct pm_error *error)
{
	struct pm_field_choice choice = { .list = request_option(request, &option_fields) };
	int status;

	pm_records_choose(choice.list ? &choice : NULL);
	status = command->run(request, error);
	pm_records_choose(NULL);
	if (!*choice.error.text)
		return status;
	*error = choice.error;
	return command->monitors ? CHECK_UNKNOWN : EXIT_USAGE;
}

static int run(const struct command *command, const struct arguments *arguments,
	       struct pm_error *error)
{
	struct request request;

	if (option_set_get(&arguments->given, &option_version)) {
		puts("osmperf " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (option_set_get(&arguments->given, &option_help) &&
	    (command || !arguments->word_count)) {
		command ? command_help(command) : general_help();
		return EXIT_SUCCESS;
	}
	if (!check_usage(command, arguments, error) || !command ||
	    !make_request(&request, command, arguments, error))
		return usage_failure(command, error);
	for (int i = 1; i < arguments->word_count; i++)
		request.operand[i - 1] = arguments->words[i];
	return run_with_fields(command, &request, error);
}

/* After an option that we do not know, the first word may be its value. */
static const struct command *command_meant(const struct arguments *arguments)
{
	const struct command *command = find_command(arguments->words[0]);

	for (int i = 1; !command && arguments->unknown && i < arguments->word_count; i++)
		command = find_command(arguments->words[i]);
	return command;
}

/* stdio would make a system call for each 4 KiB, which is one record of "links". */
static void enlarge_output_buffer(void)
{
	static char buffer[1 << 16];

	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

int main(int argc, char **argv)
{
	size_t argv_size = ((size_t)argc + 1) * sizeof(*argv);
	char **scratch = malloc(argv_size);
	struct option_set options = all_options();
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
	enlarge_output_buffer();
	arguments_split(&arguments, argc, memcpy(scratch, argv, argv_size), &options);
	command = command_meant(&arguments);
	if (command && command->main && !option_set_get(&arguments.given, &option_version))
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
