/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Cuts a settings file into keys and values, as people really type and save it. */
#include "osmperfmgr/config/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

#define MOST_COMPLAINTS 20

static void blank_out(char *text, const char *sequence)
{
	size_t size = strlen(sequence);
	char *to = text;

	while (*text) {
		bool found = !strncmp(text, sequence, size);

		*to++ = (char)(found ? ' ' : *text);
		text += found ? size : 1;
	}
	*to = '\0';
}

static bool apply_line(struct pm_config *config, char *line, struct pm_error *error)
{
	char *key = pm_trim(line);
	char *value = key + strcspn(key, " \t=");

	if (!*key || *key == '#')
		return true;

	char *key_end = value;

	value += strspn(value, " \t");
	if (*value == '=')
		value += 1 + strspn(value + 1, " \t");
	*key_end = '\0';
	if (*value == '"' || *value == '\'') {
		char *close = strchr(value + 1, *value);

		if (!close)
			return pm_fail(error, "the quote is not closed");

		const char *rest = pm_trim(close + 1);

		if (*rest && *rest != '#')
			return pm_fail(error, "text follows the closing quote");
		*close = '\0';
		return pm_config_set(config, key, value + 1, error);
	}
	/* As in opensm.conf, a bare value ends at any "#". */
	value[strcspn(value, "#")] = '\0';
	if (strstr(value, "\u201c") || strstr(value, "\u2018"))
		return pm_fail(error, "the value has curly quotes; use straight ones");
	return pm_config_set(config, key, pm_trim(value), error);
}

static bool apply_lines(struct pm_config *config, char *text, pm_complaint_fn *complain,
			void *context)
{
	uint32_t complaints = 0;

	/* A byte-order mark, and the no-break space that comes with text from a web page. */
	blank_out(text, "\ufeff");
	blank_out(text, "\u00a0");
	for (uint32_t number = 1; *text; number++) {
		char *line = text;
		size_t size = strcspn(line, "\r\n");
		struct pm_error error;

		text += size + (line[size] == '\r' && line[size + 1] == '\n') +
			(line[size] != '\0');
		line[size] = '\0';
		if (size > PM_CONFIG_MAX_LINE)
			pm_fail(&error, "the line is longer than %d bytes", PM_CONFIG_MAX_LINE);
		else if (apply_line(config, line, &error))
			continue;
		if (++complaints <= MOST_COMPLAINTS)
			complain(context, number, error.text);
	}
	if (complaints > MOST_COMPLAINTS)
		complain(context, 0, "more lines are bad");
	return !complaints;
}

bool pm_config_read(struct pm_config *config, FILE *in, pm_complaint_fn *complain, void *context)
{
	char *text = malloc(PM_CONFIG_MAX_BYTES + 1);
	size_t size = text ? fread(text, 1, PM_CONFIG_MAX_BYTES + 1, in) : 0;
	bool done = false;

	if (!text || ferror(in)) {
		complain(context, 0, strerror(errno));
	} else if (size > PM_CONFIG_MAX_BYTES) {
		complain(context, 0, "the file is larger than 1 MiB");
	} else if (memchr(text, '\0', size)) {
		complain(context, 0, "the file has NUL bytes, as UTF-16 does; save it as UTF-8");
	} else {
		text[size] = '\0';
		done = apply_lines(config, text, complain, context);
	}
	free(text);
	return done;
}
