/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "command.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "clock.h"
#include "moment.h"

#define DEFAULT_HISTORY "/var/lib/osmperf/history.db"

const struct option_spec
	option_format = { "format", "FORMAT", "table (the default), json or csv" },
	option_fields = { "fields", "A,B", "only these fields of json or csv, in this order" },
	option_sort = { "sort", "KEY", "errors (the default), congestion, load or ber" },
	option_limit = { "limit", "N", "only the first N cables; 0 for all" },
	option_socket = { "socket", "PATH", "ask this manager; not needed if only one runs" },
	option_file = { "file", "STATE", "answer from a saved state, with no opensm" },
	option_timeout = { "timeout", "TIME", "give up on the manager after this (default 10s)" };

const struct option_spec span_options[SPAN_OPTIONS] = {
	[SPAN_SINCE] = { "since", "T", "from 01:00, \"2026-12-25 01:00\", 2h (ago) or @SECONDS" },
	[SPAN_UNTIL] = { "until", "T", "up to this time (default now)" },
	[SPAN_HISTORY] = { "history", "FILE", "in place of " DEFAULT_HISTORY },
};

static const char *const output_names[OUTPUT_DUMP] = { "table", "json", "csv", "dot" };

void command_options(const struct command *command, struct option_set *set)
{
	if (command->outputs) {
		option_set_put(set, &option_format, NULL);
		option_set_put(set, &option_fields, NULL);
	}
	for (const struct option_spec *const *spec = command->options; spec && *spec; spec++)
		option_set_put(set, *spec, NULL);
}

/* Where an operand's word starts in command->operands, or NULL if there are not so many. */
static const char *operand_word(const struct command *command, uint32_t index)
{
	const char *word = command->operands;

	for (; word && index; index--)
		word = strchr(word + 1, ' ');
	return word ? word + strspn(word, " ") : NULL;
}

static bool names_operand(const char *name, const char *word)
{
	word += strspn(word, "[");

	size_t length = strcspn(word, "[] ");

	return strlen(name) == length && !strncasecmp(name, word, length);
}

bool request_set(struct request *request, const char *name, const char *value,
		 struct pm_error *error)
{
	const struct command *command = request->command;
	struct option_set options = { 0 };

	command_options(command, &options);
	for (uint32_t i = 0; i < options.count; i++) {
		const struct option_spec *spec = options.spec[i];

		if (strcmp(name, spec->name) != 0)
			continue;
		if (spec->value ? !value : value && *value)
			return pm_fail(error, "--%s %s value", name,
				       spec->value ? "needs a" : "takes no");
		option_set_put(&request->given, spec, value);
		return true;
	}
	for (uint32_t i = 0; i < MAX_OPERANDS && operand_word(command, i); i++) {
		if (!names_operand(name, operand_word(command, i)))
			continue;
		request->operand[i] = value;
		return value || pm_fail(error, "%s needs a value", name);
	}
	return pm_fail(error, "%s does not take --%s", command->name, name);
}

bool request_add_operand(struct request *request, const char *word, struct pm_error *error)
{
	const struct command *command = request->command;

	for (uint32_t i = 0; i < MAX_OPERANDS && operand_word(command, i); i++) {
		if (!request->operand[i]) {
			request->operand[i] = word;
			return true;
		}
	}
	return pm_fail(error, "unexpected \"%s\" after %s", word, command->name);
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

static bool check_fields(struct request *request, struct pm_error *error)
{
	if (!request_option(request, &option_fields))
		return true;
	if (!request_option(request, &option_format))
		request->output = OUTPUT_CSV;
	return request->output == OUTPUT_JSON || request->output == OUTPUT_CSV ||
	       pm_fail(error, "--fields needs --format json or csv");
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

static bool parse_span(struct request *request, struct pm_error *error)
{
	const char *since = request_option(request, &span_options[SPAN_SINCE]);
	const char *until = request_option(request, &span_options[SPAN_UNTIL]);
	const char *usual = getenv("OSMPERFMGR_HISTORY");
	struct span *span = &request->span;
	int64_t now_ms = wall_clock_ms();

	request->history = request_option(request, &span_options[SPAN_HISTORY]);
	*span = (struct span){ .asked = since || until || request->history, .until_ms = now_ms };
	if (!request->history)
		request->history = usual && *usual ? usual : DEFAULT_HISTORY;
	if ((since && !moment_parse(since, now_ms, &span->since_ms, error)) ||
	    (until && !moment_parse_until(until, since, now_ms, &span->until_ms, error)))
		return false;
	if (until && span->until_ms < span->since_ms)
		return pm_fail(error, "--until is before --since: they mean %s and %s",
			       pm_human_time((uint64_t)span->until_ms).text,
			       pm_human_time((uint64_t)span->since_ms).text);
	span->until_ms = PM_MIN(span->until_ms, now_ms);
	return true;
}

bool request_parse(struct request *request, struct pm_error *error)
{
	const struct command *command = request->command;

	for (uint32_t i = 0; i < MAX_OPERANDS; i++) {
		const char *word = operand_word(command, i);

		if (word && *word != '[' && !request->operand[i])
			return pm_fail(error, "%s needs %s", command->name, command->operands);
	}
	request->source.socket = request_option(request, &option_socket);
	request->source.file = request_option(request, &option_file);
	if (request->source.socket && request->source.file)
		return pm_fail(error, "give --socket or --file, not both");
	return parse_output(request_option(request, &option_format), command->outputs, request,
			    error) &&
	       check_fields(request, error) && parse_span(request, error) &&
	       pm_cable_sort_parse(request_option(request, &option_sort), &request->sort, error) &&
	       parse_limit(request_option(request, &option_limit), request, error) &&
	       request_duration(request, &option_timeout, &request->source.timeout_ms, error);
}

static bool choose_fields(struct result *result)
{
	const char *list = request_option(result->request, &option_fields);

	if (!result->rows.each ||
	    pm_fields_choose(&result->fields, result->rows.fields, list, &result->error))
		return true;
	result->status = EXIT_USAGE;
	return false;
}

void request_query(const struct request *request, struct result *result)
{
	bool answered = result_open(result, request) && request->command->query(request, result) &&
			choose_fields(result);

	if (!result_close(result))
		answered = pm_fail(&result->error, "out of memory");
	if (answered)
		return;
	result->status =
		command_failure(request->command, result->status ? result->status : EXIT_FAILURE);
	result->rows.each = NULL;
	result->write = NULL;
}
