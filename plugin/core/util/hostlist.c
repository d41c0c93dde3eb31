/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/hostlist.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

#define DIGITS "0123456789"

/* So many fit 64 bits. */
#define MOST_DIGITS 18

/* As in Slurm, the numbers are padded with zeros to the width of the first. */
struct range {
	uint64_t first, last;
	size_t width;
};

/* A pair of brackets, an escaped byte or a byte. */
struct token {
	const char *text;
	size_t size;
	const struct range *ranges; /* of a set of numbers */
	size_t range_count;
};

/* The ranges follow the tokens. */
struct pm_hostlist_item {
	const char *text;
	size_t prefix_size; /* of the plain bytes before the first token */
	size_t token_count;
	struct token tokens[];
};

/* The size of the set of numbers at "text", with its brackets, or 0 if there is none. */
static size_t numbers_size(const char *text)
{
	bool several = false, in_range = false;

	if (*text != '[')
		return 0;
	for (const char *at = text + 1;; at++) {
		size_t digits = strspn(at, DIGITS);

		at += digits;
		if (digits && *at == ']')
			return several ? (size_t)(at + 1 - text) : 0;
		if (!digits || (*at != ',' && (*at != '-' || in_range)))
			return 0;
		in_range = *at == '-';
		several = true;
	}
}

/* Moves *at from the bracket or comma before a range to the one after it. False at the end. */
static bool next_range(const char **at, struct range *range)
{
	char *end;

	if (**at == ']')
		return false;
	range->first = range->last = strtoull(*at + 1, &end, 10);
	range->width = (size_t)(end - *at - 1);
	if (*end == '-')
		range->last = strtoull(end + 1, &end, 10);
	*at = end;
	return true;
}

/* The size of the brackets at "text", or 0 if unclosed. "]" may be their first member. */
static size_t brackets_size(const char *text)
{
	const char *at = text + 1 + (text[1] == '!' || text[1] == '^');

	for (at += *at == ']'; *at && *at != ']'; at++) {
		const char *class_end = !strncmp(at, "[:", 2) ? strstr(at + 2, ":]") : NULL;

		if (class_end)
			at = class_end + 1;
		else if (*at == '\\' && at[1])
			at++;
	}
	return *at ? (size_t)(at + 1 - text) : 0;
}

static size_t token_size(const char *text)
{
	size_t brackets = *text == '[' ? brackets_size(text) : 0;

	return brackets ? brackets : 1U + (*text == '\\' && text[1]);
}

bool pm_hostlist_has_numbers(const char *list)
{
	while (*list && !numbers_size(list))
		list += token_size(list);
	return *list;
}

size_t pm_hostlist_item_size(const char *list)
{
	size_t size = 0;

	while (list[size] && list[size] != ',')
		size += token_size(list + size);
	return size;
}

/* Multiplies *names by the size of the set. Neither goes far past the limit. */
static bool count_numbers(const char *set, uint64_t *names, struct pm_error *error)
{
	int shown = (int)PM_MIN(numbers_size(set), 80);
	uint64_t count = 0;
	struct range range;

	for (const char *at = set; next_range(&at, &range);) {
		if (range.width > MOST_DIGITS || range.last >= UINT64_C(1000000000000000000))
			return pm_fail(error, "a number in %.*s has more than %d digits", shown,
				       set, MOST_DIGITS);
		if (range.first > range.last)
			return pm_fail(error, "a range in %.*s runs backwards", shown, set);
		count = PM_MIN(count + range.last - range.first, PM_HOSTLIST_MOST_NAMES) + 1;
	}
	*names = PM_MIN(*names * count, PM_HOSTLIST_MOST_NAMES + 1);
	return true;
}

bool pm_hostlist_check(const char *list, struct pm_error *error)
{
	uint64_t earlier = 0, names = 1, wildcards = 0;
	bool is_list = false;

	for (; *list; list += token_size(list)) {
		bool numbers = numbers_size(list);

		if (numbers && !count_numbers(list, &names, error))
			return false;
		if (*list == ',') {
			earlier += names;
			names = 1;
		}
		is_list |= numbers || *list == ',';
		wildcards += !numbers && strchr("*?[", *list);
	}
	if (is_list && wildcards > PM_HOSTLIST_MOST_WILDCARDS)
		return pm_fail(error, "the hostlist has more than %d wildcards",
			       PM_HOSTLIST_MOST_WILDCARDS);
	return earlier + names <= PM_HOSTLIST_MOST_NAMES ||
	       pm_fail(error, "the hostlist stands for more than %d names", PM_HOSTLIST_MOST_NAMES);
}

struct pm_hostlist_item *pm_hostlist_item_parse(const char *text)
{
	size_t prefix_size = strcspn(text, "*?[\\"), room = strlen(text + prefix_size);
	struct pm_hostlist_item *item =
		calloc(1, sizeof(*item) + room * (sizeof(struct token) + sizeof(struct range)));

	if (!item)
		return NULL;

	struct range *range = (struct range *)(item->tokens + room);

	item->text = text;
	item->prefix_size = prefix_size;
	for (text += prefix_size; *text; text += token_size(text)) {
		struct token *token = &item->tokens[item->token_count++];
		const char *at = numbers_size(text) ? text : "]";

		*token = (struct token){ text, token_size(text), range, 0 };
		for (; next_range(&at, range); range++)
			token->range_count++;
	}
	return item;
}

static bool has_number(const struct token *set, uint64_t number, size_t digits, bool padded)
{
	for (const struct range *range = set->ranges; range != set->ranges + set->range_count;
	     range++)
		if (number >= range->first && number <= range->last &&
		    (digits == range->width || (digits > range->width && !padded)))
			return true;
	return false;
}

/* Sets ends[n] for each n such that the first n bytes of the text are a number of the set. */
static void mark_numbers(const struct token *set, const char *text, size_t size, bool *ends)
{
	uint64_t number = 0;

	for (size_t n = 1; n <= PM_MIN(size, MOST_DIGITS) && strchr(DIGITS, text[n - 1]); n++) {
		number = number * 10 + (uint64_t)(text[n - 1] - '0');
		ends[n] = ends[n] || has_number(set, number, n, *text == '0');
	}
}

/* How many bytes of the text a token for one character takes; 0 if it does not match. */
static size_t character_match(const struct token *token, const char *text, size_t size)
{
	if (*token->text != '?' && (*token->text != '[' || token->size == 1))
		return *text == token->text[token->size - 1];

	char class[PM_NAME_MAX + 1] = "", character[5] = "";
	size_t bytes = 1;

	while (bytes < PM_MIN(size, 4) && (text[bytes] & 0xc0) == 0x80)
		bytes++;
	memcpy(class, token->text, PM_MIN(token->size, PM_NAME_MAX));
	memcpy(character, text, bytes);
	return *token->text == '?' || !fnmatch(class, character, 0) ? bytes : 0;
}

/* From the places in the name that are reached before the token, marks those after it. */
static void follow_token(const struct token *token, const char *name, size_t size,
			 const bool *reached, bool *next)
{
	memset(next, false, size + 1);
	for (size_t at = 0, taken; at <= size; at++) {
		if (*token->text == '*')
			next[at] = reached[at] || (at && next[at - 1]);
		else if (!reached[at] || at == size)
			continue;
		else if (token->range_count)
			mark_numbers(token, name + at, size - at, next + at);
		else if ((taken = character_match(token, name + at, size - at)))
			next[at + taken] = true;
	}
}

/* Follows every way to match at once, so the work is at most the product of the two lengths. */
bool pm_hostlist_item_matches(const struct pm_hostlist_item *item, const char *name,
			      size_t name_size)
{
	bool reached[PM_NAME_MAX + 1], next[PM_NAME_MAX + 1];

	/* Most names fail here. */
	if (name_size < item->prefix_size || memcmp(item->text, name, item->prefix_size) != 0)
		return false;
	name += item->prefix_size;
	name_size -= item->prefix_size;
	memset(reached, false, name_size + 1);
	reached[0] = true;
	for (size_t i = 0; i < item->token_count; i++) {
		follow_token(&item->tokens[i], name, name_size, reached, next);
		if (!memchr(next, true, name_size + 1))
			return false;
		memcpy(reached, next, name_size + 1);
	}
	return reached[name_size];
}
