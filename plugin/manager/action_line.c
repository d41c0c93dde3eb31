/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "action_line.h"

#include <ctype.h>
#include <string.h>

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/util/text.h"

#define LONGEST_SILENCE_MS (UINT64_C(3650) * 86400000)

static const char *const option_names[PM_ACTION_OPTIONS] = { "--for", "--alert", "--reason" };

static bool is_space(char byte)
{
	return isspace((unsigned char)byte);
}

static bool refuse(struct pm_error *error, const char *before, const char *text, const char *after)
{
	char shown[PM_NAME_MAX + 1];

	pm_name_clean(shown, text);
	return pm_fail(error, "%s \"%s\"%s", before, shown, after);
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] == '-' && isalpha((unsigned char)word[2]);
}

/* Returns what follows the closing quote, or NULL if there is none. */
static char *unquote(char *text)
{
	char quote = *text, *to = text, *from = text + 1;

	for (; *from && *from != quote; *to++ = *from++)
		from += *from == '\\' && (from[1] == quote || from[1] == '\\');
	if (!*from)
		return NULL;
	*to = '\0';
	return from + 1;
}

/* Cuts out one value, and leaves *rest at the next option or at the end. NULL on failure. */
static const char *next_value(char **rest, struct pm_error *error)
{
	char *value = pm_trim(*rest), *end = value;

	if (*value == '"' || *value == '\'') {
		end = unquote(value);
		if (!end)
			return pm_fail(error, "a quote is not closed"), NULL;
		*rest = pm_trim(end);
		if (**rest && !is_option(*rest))
			return refuse(error, "unexpected", *rest, ""), NULL;
		return value;
	}
	while (*end && !(is_option(end) && (end == value || is_space(end[-1]))))
		end++;
	*rest = end;
	if (end == value)
		return "";
	if (*end)
		end[-1] = '\0';
	return pm_trim(value);
}

/* As "--for 2h" or "--for=2h". */
static bool next_option(char **rest, pm_set options, const char **values, struct pm_error *error)
{
	char *name = *rest, *end = name + strcspn(name, "= \t");

	*rest = end + (*end != '\0');
	*end = '\0';
	PM_FOR_EACH_BIT(option, options) {
		if (strcmp(name, option_names[option]) != 0)
			continue;
		values[option] = next_value(rest, error);
		return values[option];
	}
	return refuse(error, "unexpected", name, "; see \"help perfmgr\"");
}

static bool parse_time(const char *text, uint64_t *ms, struct pm_error *error)
{
	if (!text)
		return pm_fail(error, "a silence needs --for TIME or --for ever");
	return !strcmp(text, "ever") ||
	       (pm_parse_duration(text, 0, ms) && *ms && *ms <= LONGEST_SILENCE_MS) ||
	       refuse(error, "--for takes a time such as 30m, 2h or 7d, up to 3650d, or ever; not",
		      text, "");
}

static bool parse_alert(const char *name, uint8_t *alert, struct pm_error *error)
{
	if (!strcmp(name, pm_alert_name(PM_ALERT_MANAGER_PROBLEM)))
		return pm_fail(error, "%s is of no node or cable, and cannot be silenced", name);
	*alert = (uint8_t)pm_alert_find(name);
	return *alert < PM_ALERTS ||
	       refuse(error, "there is no alert", name, "; use the name that \"check\" shows");
}

static bool parse_reason(const char *text, char reason[PM_REASON_MAX + 1], struct pm_error *error)
{
	char clean[PM_NAME_MAX + 1];

	if (strlen(text) > PM_REASON_MAX)
		return pm_fail(error, "the reason is longer than %d bytes", PM_REASON_MAX);
	pm_name_clean(clean, text);
	memcpy(reason, clean, strlen(clean) + 1);
	return true;
}

bool pm_action_line_parse(struct pm_action_line *parsed, char *line, pm_set options,
			  struct pm_error *error)
{
	const char *values[PM_ACTION_OPTIONS] = { NULL };

	*parsed = (struct pm_action_line){ .silence.alert = PM_EVERY_ALERT };
	parsed->pattern = next_value(&line, error);
	if (!parsed->pattern)
		return false;
	while (*line)
		if (!next_option(&line, options, values, error))
			return false;
	/* An empty variable in a script must not choose the whole fabric. */
	if (!*parsed->pattern)
		return pm_fail(error, "name a node or a port first; * is all of them");
	return (!(options & PM_BIT(PM_OPTION_FOR)) ||
		parse_time(values[PM_OPTION_FOR], &parsed->for_ms, error)) &&
	       (!values[PM_OPTION_ALERT] ||
		parse_alert(values[PM_OPTION_ALERT], &parsed->silence.alert, error)) &&
	       (!values[PM_OPTION_REASON] ||
		parse_reason(values[PM_OPTION_REASON], parsed->silence.reason, error));
}
