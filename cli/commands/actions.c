/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that act on chosen cables. */
#include "commands.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/os/protocol.h"
#include "osmperfmgr/report/silence_list.h"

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
		put_argument(line, " --for", request->duration);
		put_argument(line, " --alert", request->alert);
		put_argument(line, " --reason", request->reason);
	}
	if (!line || fclose(line))
		done = pm_fail(error, "out of memory");
	else if (size + sizeof("\n") > PM_MAX_COMMAND)
		done = pm_fail(error, "the command is longer than %d bytes", PM_MAX_COMMAND - 2);
	else
		done = source_run(&request->source, text, stdout, error);
	free(text);
	/* A failover pair is upgraded one host at a time. */
	if (!done && !strcmp(error->text, pm_short_text("\"%s\" option not found", command).text))
		pm_fail(error, "this manager is too old: \"%s PATTERN\" needs osmperfmgr 1.1",
			command);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_clear(const struct request *request, struct pm_error *error)
{
	return act(request, request->operand[0] ? "clear" : "clear_counters", error);
}

static int run_forget(const struct request *request, struct pm_error *error)
{
	return act(request, "forget", error);
}

static int run_unsilence(const struct request *request, struct pm_error *error)
{
	return act(request, "unsilence", error);
}

static int list_silences(const struct request *request, struct pm_error *error)
{
	struct pm_db *db = source_load(&request->source, error);

	if (!db)
		return EXIT_FAILURE;
	if (request->output == OUTPUT_TABLE)
		pm_silences_write(stdout, db);
	else
		pm_silences_write_records(stdout, db, request_syntax(request));
	pm_db_destroy(db);
	return EXIT_SUCCESS;
}

static int run_silence(const struct request *request, struct pm_error *error)
{
	if (!request->operand[0] && !request->duration && !request->alert && !request->reason)
		return list_silences(request, error);
	if (!request->operand[0] || !request->duration)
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
	.options = OPTIONS(LIVE),
	.most_operands = 1,
};

const struct command forget_command = {
	.name = "forget",
	.operands = "PATTERN[:PORT]",
	.summary = "no longer expect a node or a cable that is gone",
	.more = "Forgetting a lost switch also forgets all that was lost with it.\n",
	.run = run_forget,
	.options = OPTIONS(LIVE),
	.least_operands = 1,
	.most_operands = 1,
};

const struct command silence_command = {
	.name = "silence",
	.operands = "[PATTERN[:PORT]]",
	.summary = "keep alerts from counting for a time, or list the silences",
	.more = "A port's silence covers its cable. A node's covers the node and all its cables.\n"
		"Without a pattern, it lists the silences.\n",
	.run = run_silence,
	.options = OPTIONS(&option_for, &option_alert, &option_reason, ANY_SOURCE),
	.outputs = RECORDS,
	.most_operands = 1,
};

const struct command unsilence_command = {
	.name = "unsilence",
	.operands = "PATTERN[:PORT]",
	.summary = "end the silences of nodes or cables",
	.run = run_unsilence,
	.options = OPTIONS(&option_alert, LIVE),
	.least_operands = 1,
	.most_operands = 1,
};
