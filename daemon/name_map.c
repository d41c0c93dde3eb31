/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "name_map.h"

#include <errno.h>
#include <stdlib.h>

#include "osmperfmgr/ib/topology.h"
#include "osmperfmgr/util/text.h"

#define MOST_BYTES ((size_t)NAME_MAP_MAX_MIB << 20)
#define MOST_COMPLAINTS 20

/* The file is UTF-8, so a byte-order mark or a no-break space may stand among the blanks. */
static size_t blank_size(const char *text)
{
	static const char *const blanks[] = { " ", "\t", "\u00a0", "\ufeff" };

	for (size_t i = 0; i < PM_ARRAY_SIZE(blanks); i++)
		if (!strncmp(text, blanks[i], strlen(blanks[i])))
			return strlen(blanks[i]);
	return 0;
}

static char *skip_blanks(char *text)
{
	while (blank_size(text))
		text += blank_size(text);
	return text;
}

static bool parse_name(char *text, const char **name, struct pm_error *error)
{
	if (*text == '"') {
		char *close = strchr(++text, '"');

		if (!close)
			return pm_fail(error, "the quote is not closed");

		const char *rest = skip_blanks(close + 1);

		if (*rest && *rest != '#')
			return pm_fail(error, "text follows the closing quote");
		*close = '\0';
	} else {
		char *end = text;

		for (char *at = text; *at && *at != '#'; at = skip_blanks(end))
			end = at + 1;
		*end = '\0';
		if (*text == '\'' || strchr(text, '"') || strstr(text, "\u201c") ||
		    strstr(text, "\u2018"))
			return pm_fail(error, "put the whole name in straight double quotes");
	}
	if (strlen(text) > PM_NAME_MAX)
		return pm_fail(error, "the name is longer than %d bytes", PM_NAME_MAX);
	*name = text;
	return *text || pm_fail(error, "the GUID has no name");
}

static bool parse_entry(char *line, struct name_map_entry *entry, struct pm_error *error)
{
	char *end = line, shown[PM_NAME_MAX + 1];

	while (*end && *end != '"' && !blank_size(end))
		end++;

	char *name = skip_blanks(end), after_guid = *end;

	*end = '\0';
	pm_name_clean(shown, line);
	/* With a leading 0 and no x, it is more likely hexadecimal than decimal. */
	if (!pm_parse_number(line, &entry->guid) ||
	    (line[0] == '0' && line[1] != 'x' && line[1] != 'X'))
		return pm_fail(error, "\"%.60s\" is not a GUID such as 0x0002c90300a1b2c0", shown);
	*end = after_guid;
	return parse_name(name, &entry->name, error);
}

static int by_guid(const void *a, const void *b)
{
	const struct name_map_entry *left = a, *right = b;

	return (left->guid > right->guid) - (left->guid < right->guid);
}

static int by_guid_and_line(const void *a, const void *b)
{
	const struct name_map_entry *left = a, *right = b;

	if (left->guid != right->guid)
		return by_guid(a, b);
	return (left->name > right->name) - (left->name < right->name);
}

/* As in opensm, the first line for a GUID wins. */
static void sort(struct name_map *map)
{
	size_t kept = 0;

	qsort(map->entries, map->count, sizeof(*map->entries), by_guid_and_line);
	for (size_t i = 0; i < map->count; i++)
		if (!kept || map->entries[i].guid != map->entries[kept - 1].guid)
			map->entries[kept++] = map->entries[i];
	map->count = kept;
}

static bool parse_lines(struct name_map *map, pm_complaint_fn *complain, void *context)
{
	uint32_t complaints = 0, number = 0;

	for (char *rest = map->text; *rest;) {
		char *line = skip_blanks(rest), *end = line + strcspn(line, "\r\n");
		struct pm_error error;

		rest = end + (!strncmp(end, "\r\n", 2) ? 2 : *end != '\0');
		*end = '\0';
		number++;
		if (!*line || *line == '#')
			continue;
		if (map->count == PM_MAX_NODES) {
			pm_fail(&error, "the file has more than %u names", PM_MAX_NODES);
			complain(context, number, error.text);
			return false;
		}
		if (parse_entry(line, &map->entries[map->count], &error))
			map->count++;
		else if (++complaints <= MOST_COMPLAINTS)
			complain(context, number, error.text);
	}
	if (complaints > MOST_COMPLAINTS)
		complain(context, 0, "more lines are bad");
	return !complaints;
}

bool name_map_read(struct name_map *map, FILE *in, pm_complaint_fn *complain, void *context)
{
	struct pm_error error;

	/* Pages that stay untouched cost nothing. */
	map->text = malloc(MOST_BYTES + 1);
	map->entries = calloc(PM_MAX_NODES, sizeof(*map->entries));

	size_t size = map->text ? fread(map->text, 1, MOST_BYTES + 1, in) : 0;

	if (!map->text || !map->entries || ferror(in)) {
		pm_fail(&error, "%s", strerror(errno));
	} else if (size > MOST_BYTES) {
		pm_fail(&error, "the file is larger than %d MiB", NAME_MAP_MAX_MIB);
	} else if (memchr(map->text, '\0', size)) {
		pm_fail(&error, "the file has NUL bytes, as UTF-16 does; save it as UTF-8");
	} else {
		map->text[size] = '\0';

		bool good = parse_lines(map, complain, context);

		sort(map);
		return good;
	}
	complain(context, 0, error.text);
	return false;
}

void name_map_free(struct name_map *map)
{
	free(map->text);
	free(map->entries);
	*map = (struct name_map){ 0 };
}

const char *name_map_find(const struct name_map *map, uint64_t guid)
{
	const struct name_map_entry key = { .guid = guid };
	const struct name_map_entry *entry =
		map->count ? bsearch(&key, map->entries, map->count, sizeof(key), by_guid) : NULL;

	return entry ? entry->name : NULL;
}

bool name_map_equal(const struct name_map *a, const struct name_map *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (a->entries[i].guid != b->entries[i].guid ||
		    strcmp(a->entries[i].name, b->entries[i].name) != 0)
			return false;
	return a->count == b->count;
}
