/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that act on chosen cables. */
#include <stdlib.h>

#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/report/silence_list.h"

#include "../common/terminal.h"

static const struct option_spec option_for = { "for", "TIME",
					       "how long the silence lasts, such as 2h, or ever" },
				option_alert = { "alert", "NAME", "only this alert" },
				option_reason = { "reason", "TEXT",
						  "why, for the journal and the list of silences" };

/* In quotes, so that nothing in the text is taken for an option or ends the line. */
static void put_argument(FILE *line, const char *option, const char *text)
{
	if (!text)
		return;
	fprintf(line, "%s \"", option);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', line);
		fputc(*text == '\n' || *text == '\r' ? ' ' : *text, line);
	}
	fputc('"', line);
}

static int act(const struct request *request, const char *command, struct pm_error *error)
{
	char *text = NULL;
	size_t size = 0;
	FILE *line = open_memstream(&text, &size);
	bool done;

	if (line) {
		fputs(command, line);
		put_argument(line, "", request->operand[0]);
		put_argument(line, " --for", request_option(request, &option_for));
		put_argument(line, " --alert", request_option(request, &option_alert));
		put_argument(line, " --reason", request_option(request, &option_reason));
	}
	if (!line || fclose(line))
		done = pm_fail(error, "out of memory");
	else if (size + sizeof("\n") > PM_MAX_COMMAND)
		done = pm_fail(error, "the command is longer than %d bytes", PM_MAX_COMMAND - 2);
	else
		done = source_run(&request->source, text, stdout, error);
	free(text);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_clear(const struct request *request, struct pm_error *error)
{
	if (!request->operand[0] && request_option(request, &option_reason)) {
		pm_fail(error, "--reason needs a PATTERN");
		return EXIT_USAGE;
	}
	return act(request, request->operand[0] ? "clear" : "clear_counters", error);
}

static int run_by_name(const struct request *request, struct pm_error *error)
{
	return act(request, request->command->name, error);
}

static bool sets_silence(const struct request *request)
{
	return request->operand[0] || request_option(request, &option_for) ||
	       request_option(request, &option_alert) || request_option(request, &option_reason);
}

static bool list_silences(const struct request *request, struct result *result)
{
	if (sets_silence(request)) {
		result->status = EXIT_USAGE;
		return pm_fail(&result->error, "a query can only list the silences");
	}

	const struct pm_db *db = result_load(result);

	result->rows = pm_silence_rows(db);
	return db;
}

static int run_silence(const struct request *request, struct pm_error *error)
{
	if (!sets_silence(request))
		return terminal_query(request, error);
	if (!request->operand[0] || !request_option(request, &option_for))
		pm_fail(error, "a silence needs a PATTERN, and --for TIME or --for ever");
	else if (request->output != OUTPUT_TABLE)
		pm_fail(error, "--format is for the list of silences");
	else
		return act(request, "silence", error);
	return EXIT_USAGE;
}

const struct command clear_command = {
	.name = "clear",
	.operands = "[PATTERN[:PORT]]",
	.summary = "start those cables again from 0, and end their alerts",
	.more = "A sweep comes first, so that no earlier error counts later.\n"
		"Without a pattern, every total starts again from 0, and no sweep is made.\n"
		"The hardware's counters are not touched.\n",
	.run = run_clear,
	.options = OPTIONS(&option_reason, LIVE),
};

const struct command forget_command = {
	.name = "forget",
	.operands = "PATTERN[:PORT]",
	.summary = "no longer expect a node or a cable that is gone",
	.more = "Forgetting a lost switch also forgets all that was lost with it.\n",
	.run = run_by_name,
	.options = OPTIONS(LIVE),
};

const struct command silence_command = {
	.name = "silence",
	.operands = "[PATTERN[:PORT]]",
	.summary = "keep alerts from counting for a time, or list the silences",
	.more = "A port's silence covers its cable. A node's covers the node and all its cables.\n"
		"Without a pattern, it lists the silences.\n",
	.query = list_silences,
	.run = run_silence,
	.options = OPTIONS(&option_for, &option_alert, &option_reason, ANY_SOURCE),
	.outputs = RECORDS,
};

const struct command unsilence_command = {
	.name = "unsilence",
	.operands = "PATTERN[:PORT]",
	.summary = "end the silences of nodes or cables",
	.run = run_by_name,
	.options = OPTIONS(&option_alert, LIVE),
};
