/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "pattern.h"

#include <stdlib.h>
#include <string.h>

/* A managed switch calls itself "MF0;ib1:SX6036/U1". */
#define SWITCH_PREFIX "MF0;"

static const struct wanted_port any_port = { .number = ANY_PORT };

static void make_query(struct query *query, const char *text, size_t size, struct wanted_port port)
{
	*query = (struct query){ .port = port };
	memcpy(query->text, text, PM_MIN(size, PM_NAME_MAX));
	query->numeric = pm_parse_number(query->text, &query->number);
	/* opensm cuts a host's own name, and blanks every byte of it that is not ASCII. */
	for (size_t i = 0; i < PM_MIN(size, DESCRIPTION_MAX); i++)
		query->description[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : ' ');
}

static bool parse_port(const char *colon, struct wanted_port *port)
{
	*port = (struct wanted_port){ .number = NO_PORT };
	return colon && (pm_label_parse(colon + 1, &port->label) ||
			 (pm_parse_number(colon + 1, &port->number) && port->number != ANY_PORT));
}

/* An item may have a port of its own. Those that have none take the last item's. */
static bool split_list(struct pm_pattern *pattern)
{
	for (char *next = pattern->list; next;) {
		char *text = next, *end = text + pm_hostlist_item_size(text);
		struct item *item = &pattern->items[pattern->item_count++];

		next = *end ? end + 1 : NULL;
		*end = '\0';
		text = pm_trim(text);

		char *colon = strrchr(text, ':');

		if (colon && parse_port(colon, &item->port))
			*colon = '\0';
		else
			item->port = pattern->has_port ? pattern->split.port : any_port;
		if (!pm_parse_number(text, &item->guid))
			item->guid = 0;
		item->text = text;
		item->names = pm_hostlist_item_parse(text);
		if (!item->names)
			return false;
	}
	return true;
}

static bool parse_globs(struct pm_pattern *pattern)
{
	pattern->whole.glob = pm_hostlist_item_parse(pattern->whole.text);
	pattern->split.glob = pm_hostlist_item_parse(pattern->split.text);
	return pattern->whole.glob && pattern->split.glob;
}

struct pm_pattern *pm_pattern_parse(const char *text, struct pm_error *error)
{
	text = text ? text : "";

	const char *colon = strrchr(text, ':');
	size_t size = strlen(text), commas = 0;
	struct wanted_port port;

	if (size > PM_PATTERN_MAX) {
		pm_fail(error, "the pattern is longer than %d bytes", PM_PATTERN_MAX);
		return NULL;
	}
	if (!pm_hostlist_check(text, error))
		return NULL;
	for (size_t i = 0; i < size; i++)
		commas += text[i] == ',';

	struct pm_pattern *pattern =
		calloc(1, sizeof(*pattern) + (commas + 1) * sizeof(struct item));

	if (!pattern) {
		pm_fail(error, "out of memory");
		return NULL;
	}
	pattern->empty = !size;
	pattern->overlong = size > DESCRIPTION_MAX;
	pattern->has_colon = colon;
	pattern->has_port = parse_port(colon, &port);
	pattern->has_numbers = pm_hostlist_has_numbers(text);
	make_query(&pattern->whole, text, size, any_port);
	if (colon) {
		make_query(&pattern->split, text, (size_t)(colon - text), port);
		pm_name_clean(pattern->port_text, colon + 1);
	}
	pattern->list = strdup(text);
	if (pattern->list && (pattern->has_numbers || size > PM_NAME_MAX || parse_globs(pattern)) &&
	    (!(commas || pattern->has_numbers) || split_list(pattern)))
		return pattern;
	pm_pattern_free(pattern);
	pm_fail(error, "out of memory");
	return NULL;
}

void pm_pattern_free(struct pm_pattern *pattern)
{
	if (!pattern)
		return;
	for (uint32_t i = 0; i < pattern->item_count; i++)
		pm_hostlist_item_free(pattern->items[i].names);
	pm_hostlist_item_free(pattern->whole.glob);
	pm_hostlist_item_free(pattern->split.glob);
	free(pattern->list);
	free(pattern);
}

/* A command line cannot carry the spaces at the ends of a name. */
static bool same_but_for_ends(const char *a, const char *b)
{
	size_t size = 0;

	a += strspn(a, " ");
	b += strspn(b, " ");
	while (a[size] && a[size] == b[size])
		size++;
	return !a[size + strspn(a + size, " ")] && !b[size + strspn(b + size, " ")];
}

struct pm_short_name pm_short_name(const char *name)
{
	bool managed = !strncmp(name, SWITCH_PREFIX, strlen(SWITCH_PREFIX));

	name += managed ? strlen(SWITCH_PREFIX) : strspn(name, " ");

	size_t size = strcspn(name, managed ? ": " : " "), host_size = strcspn(name, ".");

	return (struct pm_short_name){ name, size, PM_MIN(size, host_size) };
}

static bool equals(const char *text, const char *name, size_t size)
{
	return size && !strncmp(text, name, size) && !text[size];
}

uint32_t pm_glob_matches(const struct pm_hostlist_item *glob, const char *name, uint64_t *work)
{
	struct pm_short_name part = pm_short_name(name);
	uint32_t readings = pm_hostlist_item_matches(glob, name, strnlen(name, PM_NAME_MAX), work);

	if (part.size)
		readings |= pm_hostlist_item_matches(glob, part.text, part.size, work);
	if (part.host_size && part.host_size < part.size)
		readings |= pm_hostlist_item_matches(glob, part.text, part.host_size, work);
	return readings;
}

static bool is_short_for(const char *text, const char *name)
{
	struct pm_short_name part = pm_short_name(name);

	return equals(text, part.text, part.size) || equals(text, part.text, part.host_size);
}

bool pm_query_matches(const struct query *query, enum kind kind, const char *name, uint64_t guid)
{
	switch (kind) {
	case BY_NAME:
		return !strcmp(name, query->text);
	case BY_DESCRIPTION:
		return same_but_for_ends(name, query->description);
	case BY_GUID:
		return query->numeric && guid == query->number;
	case BY_SHORT_NAME:
		return is_short_for(query->text, name);
	case BY_GLOB:
		return query->glob && pm_glob_matches(query->glob, name, NULL);
	default:
		return false;
	}
}

bool pm_pattern_matches(const struct pm_pattern *pattern, const char *name, uint64_t guid,
			uint32_t port)
{
	char clean[PM_NAME_MAX + 1];

	pm_name_clean(clean, name ? name : "");
	for (enum kind kind = 0; kind < KINDS; kind++)
		if ((may_be_whole(pattern, kind) &&
		     pm_query_matches(&pattern->whole, kind, clean, guid)) ||
		    (pattern->has_port && pattern->split.port.number == port &&
		     pm_query_matches(&pattern->split, kind, clean, guid)))
			return true;
	for (const struct item *item = pattern->items; item != pattern->items + pattern->item_count;
	     item++)
		if (port_fits(item->port.number, port) &&
		    ((item->guid && item->guid == guid) ||
		     (*item->text && pm_glob_matches(item->names, clean, NULL))))
			return true;
	return pattern->empty;
}
