/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands' help, and the choice of the one to run. */
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/commands.h"
#include "common/terminal.h"
#include "options.h"

static struct option_set all_options(void)
{
	struct option_set set = { 0 };

	for (size_t i = 0; commands[i]; i++)
		command_options(commands[i], &set);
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
	for (size_t i = 0; commands[i]; i++)
		printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nOptions, before or after the command:");
	options_help(&options);
	puts("\n\"osmperf COMMAND --help\" shows its operands and options. See also osmperf(8).");
}

static void command_help(const struct command *command)
{
	struct option_set options = { 0 };

	command_options(command, &options);
	printf("Usage: osmperf %s [OPTION]...\n  %s\n\n", synopsis(command).text, command->summary);
	options_help(&options);
	if (command->more)
		printf("\n%s", command->more);
}

static bool make_request(struct request *request, const struct arguments *arguments,
			 struct pm_error *error)
{
	const struct option_set *given = &arguments->given;

	if (arguments->unknown)
		return pm_fail(error, "unknown option %s", arguments->unknown);
	if (!request->command)
		return arguments->word_count ?
			       pm_fail(error, "unknown command \"%s\"", arguments->words[0]) :
			       pm_fail(error, "no command given");
	for (uint32_t i = 0; i < given->count; i++)
		if (!request_set(request, given->spec[i]->name, given->value[i], error))
			return false;
	for (int i = 1; i < arguments->word_count; i++)
		if (!request_add_operand(request, arguments->words[i], error))
			return false;
	if (arguments->lacking)
		return pm_fail(error, "%s needs a value", arguments->lacking);
	return request_parse(request, error);
}

static int usage_failure(const struct command *command, struct pm_error *error)
{
	struct pm_error cause = *error;

	pm_fail(error, "%s; try \"osmperf %s%s--help\"", cause.text, command ? command->name : "",
		command ? " " : "");
	return command_failure(command, EXIT_USAGE);
}

static int run(const struct command *command, const struct arguments *arguments,
	       struct pm_error *error)
{
	struct request request = { .command = command,
				   .all_commands = commands,
				   .screen = terminal_screen(),
				   .on_terminal = isatty(STDOUT_FILENO) };

	if (option_set_get(&arguments->given, &option_version)) {
		puts("osmperf " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (option_set_get(&arguments->given, &option_help) &&
	    (command || !arguments->word_count)) {
		command ? command_help(command) : general_help();
		return EXIT_SUCCESS;
	}
	if (!make_request(&request, arguments, error) || !command)
		return usage_failure(command, error);
	return command->run ? command->run(&request, error) : terminal_query(&request, error);
}

/* After an option that we do not know, the first word may be its value. */
static const struct command *command_meant(const struct arguments *arguments)
{
	const struct command *command = command_find(arguments->words[0]);

	for (int i = 1; !command && arguments->unknown && i < arguments->word_count; i++)
		command = command_find(arguments->words[i]);
	return command;
}

int main(int argc, char **argv)
{
	struct option_set options = all_options();
	struct pm_error error = { "" };
	struct arguments arguments;

	/* Names are UTF-8 whatever the user's locale, and numbers stay as scripts expect them. */
	setlocale(LC_CTYPE, "C.UTF-8");
	arguments_split(&arguments, argc, argv, &options);

	const struct command *command = command_meant(&arguments);
	int status = run(command, &arguments, &error);

	if (fflush(stdout) || ferror(stdout)) {
		pm_fail(&error, "cannot write the output: %m");
		status = command_failure(command, EXIT_FAILURE);
	}
	if (*error.text)
		fprintf(stderr, "osmperf: %s\n", error.text);
	return status;
}
