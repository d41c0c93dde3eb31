/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "question.h"

#include <string.h>

/* None of these changes anything. */
static const char *const *const about_the_present =
	WORDS("cable", "check", "congestion", "events", "impact", "links", "nodes", "ports",
	      "route", "silence", "status", "summary");
static const char *const *const about_the_past = WORDS("history", "job");

/* None of these is a path, a socket, a command to run or a time to wait. */
static const char *const *const parameters =
	WORDS("also", "bad", "details", "fields", "from", "id", "interval", "limit", "paths",
	      "pattern", "raw", "since", "sort", "switches", "to", "until");
static const char *const *const health_parameters = WORDS("limit", "pattern");

struct parser {
	struct question *question;
	struct pm_error *error;
	bool good;
};

static bool is_among(const char *word, const char *const *words)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

static const struct command *find_command(const struct request *serve, const char *name)
{
	const struct command *const *command = serve->all_commands;

	if (!is_among(name, about_the_present) && !is_among(name, about_the_past))
		return NULL;
	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

static http_result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				  const char *value)
{
	struct parser *parser = context;
	struct question *question = parser->question;

	(void)kind;
	if (is_among(name, question->is_health ? health_parameters : parameters))
		parser->good = request_set(&question->request, name, value, parser->error);
	else
		parser->good = pm_fail(parser->error, "\"%.64s\" is not a parameter here", name);
	return parser->good ? MHD_YES : MHD_NO;
}

/* Comes after the parsing, which would take a history that was given for a span. */
static void set_source(struct request *request, const struct request *serve)
{
	const struct option_spec *history = &span_options[SPAN_HISTORY];

	request->source = serve->source;
	request->history = serve->history;
	if (request->span.asked && request_option(serve, history) &&
	    (serve->source.socket || serve->source.file)) {
		option_set_put(&request->given, history, serve->history);
		request->source.file = NULL;
	}
}

uint32_t question_parse(struct question *question, const struct request *serve,
			struct MHD_Connection *connection, const char *name, struct pm_error *error)
{
	struct parser parser = { question, error, true };
	struct request *request = &question->request;

	*question = (struct question){ .is_health = !strcmp(name, "health") };
	request->command = find_command(serve, question->is_health ? "check" : name);
	if (!request->command) {
		pm_fail(error, "\"%.64s\" is not a command that is served", name);
		return MHD_HTTP_NOT_FOUND;
	}
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &parser);
	if (!question->is_health)
		option_set_put(&request->given, &option_format, "json");
	if (!parser.good || !request_parse(request, error))
		return MHD_HTTP_BAD_REQUEST;
	set_source(request, serve);
	question->needs_reading = !request->span.asked && !is_among(name, about_the_past);
	return MHD_HTTP_OK;
}
