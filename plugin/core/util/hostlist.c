/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/hostlist.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

#define DIGITS "0123456789"

/* So many fit 64 bits. */
#define MOST_DIGITS 18

/* A glob's brackets are no longer, so an unclosed one is not followed to the end of the text. */
#define LONGEST_CLASS PM_NAME_MAX

/* As in Slurm, the numbers are padded with zeros to the width of the first. */
struct range {
	uint64_t first, last;
	size_t width;
};

/* Numbers as they are written, each with a 1 put before it: "08" to "10" is 108 to 110. */
struct run {
	uint64_t first, last;
};

/* A pair of brackets, an escaped byte or a byte. */
struct token {
	const char *text;
	size_t size;
	struct run *runs; /* of a set of numbers: sorted, and apart from each other */
	size_t run_count;
	bool ambiguous; /* as "[12]": one number to Slurm, and either digit to a glob */
};

struct pm_hostlist_item {
	const char *text;
	size_t prefix_size; /* of the plain bytes before the first token */
	bool ambiguous;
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

/* The size of a glob's brackets at "text", or 0 if unclosed. "]" may be their first member. */
static size_t class_size(const char *text)
{
	const char *at = text + 1 + (text[1] == '!' || text[1] == '^');

	for (at += *at == ']'; *at && *at != ']' && at - text < LONGEST_CLASS - 1; at++) {
		size_t letters = strncmp(at, "[:", 2) ? 0 : strspn(at + 2, "abcdefghilmnoprstuwx");

		if (letters && !strncmp(at + 2 + letters, ":]", 2))
			at += letters + 3;
		else if (*at == '\\' && at[1])
			at++;
	}
	return *at == ']' && at - text < LONGEST_CLASS ? (size_t)(at + 1 - text) : 0;
}

static size_t token_size(const char *text)
{
	size_t brackets = numbers_size(text);

	if (!brackets && *text == '[')
		brackets = class_size(text);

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

static int by_first(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

/* A range gives a run for each count of digits. With no "runs" it only counts them. */
static size_t list_runs(const char *set, struct run *runs)
{
	size_t count = 0;
	struct range range;

	while (next_range(&set, &range)) {
		uint64_t lead = 1;

		for (size_t digits = 1; digits <= MOST_DIGITS; digits++) {
			uint64_t first = PM_MAX(range.first, digits > range.width ? lead : 0);

			lead *= 10;
			if (digits < range.width || first >= lead || first > range.last)
				continue;
			if (runs)
				runs[count] = (struct run){ lead + first,
							    lead + PM_MIN(range.last, lead - 1) };
			count++;
		}
	}
	return count;
}

static bool parse_numbers(struct token *set)
{
	size_t count = list_runs(set->text, NULL);
	struct run *runs = calloc(count + 1, sizeof(*runs));

	if (!runs)
		return false;
	set->runs = runs;
	qsort(runs, list_runs(set->text, runs), sizeof(*runs), by_first);
	for (size_t i = 0; i < count; i++)
		if (set->run_count && runs[i].first <= runs[set->run_count - 1].last)
			runs[set->run_count - 1].last =
				PM_MAX(runs[set->run_count - 1].last, runs[i].last);
		else
			runs[set->run_count++] = runs[i];
	return true;
}

struct pm_hostlist_item *pm_hostlist_item_parse(const char *text)
{
	size_t prefix_size = strcspn(text, "*?[\\");
	struct pm_hostlist_item *item =
		calloc(1, sizeof(*item) + strlen(text + prefix_size) * sizeof(struct token));

	if (!item)
		return NULL;
	item->text = text;
	item->prefix_size = prefix_size;
	for (text += prefix_size; *text;) {
		struct token *token = &item->tokens[item->token_count++];

		*token = (struct token){ .text = text, .size = token_size(text) };
		token->ambiguous = token->size > 3 && strspn(text + 1, DIGITS) == token->size - 2;
		item->ambiguous |= token->ambiguous;
		if ((token->ambiguous || numbers_size(text)) && !parse_numbers(token)) {
			pm_hostlist_item_free(item);
			return NULL;
		}
		text += token->size;
	}
	return item;
}

void pm_hostlist_item_free(struct pm_hostlist_item *item)
{
	for (size_t i = 0; item && i < item->token_count; i++)
		free(item->tokens[i].runs);
	free(item);
}

size_t pm_hostlist_item_prefix_size(const struct pm_hostlist_item *item)
{
	return item->prefix_size;
}

static int compare_with_run(const void *number, const void *run)
{
	uint64_t wanted = *(const uint64_t *)number;

	return (wanted > ((const struct run *)run)->last) -
	       (wanted < ((const struct run *)run)->first);
}

/* Sets ends[n] for each n such that the first n bytes are a number of the set. Returns the work. */
static size_t mark_numbers(const struct token *set, const char *text, size_t size, bool *ends)
{
	uint64_t number = 1;
	size_t n = 1;

	for (; n <= PM_MIN(size, MOST_DIGITS) && text[n - 1] >= '0' && text[n - 1] <= '9'; n++) {
		number = number * 10 + (uint64_t)(text[n - 1] - '0');
		ends[n] |= bsearch(&number, set->runs, set->run_count, sizeof(*set->runs),
				   compare_with_run) != NULL;
	}
	return 4 * n;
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

/* One name, as it is matched in one reading of an item. */
struct attempt {
	const char *name;
	size_t size;
	enum pm_hostlist_reading reading;
	uint64_t work;
};

/* From the places in the name that are reached before the token, marks those after it. */
static void follow_token(const struct token *token, struct attempt *attempt, const bool *reached,
			 bool *next)
{
	bool numbers =
		token->runs && (!token->ambiguous || attempt->reading == PM_READ_AS_HOSTLIST);
	size_t size = attempt->size;

	memset(next, false, size + 1);
	attempt->work += size + 8;
	for (size_t at = 0; at <= size; at++) {
		if (*token->text == '*') {
			next[at] = reached[at] || (at && next[at - 1]);
		} else if (!reached[at] || at == size) {
			continue;
		} else if (numbers) {
			attempt->work +=
				mark_numbers(token, attempt->name + at, size - at, next + at);
		} else {
			size_t taken = character_match(token, attempt->name + at, size - at);

			/* fnmatch() may go over a class once for each of its bytes. */
			attempt->work += token->size * token->size;
			next[at + taken] |= taken != 0;
		}
	}
}

/* Follows every way to match at once, so the work is at most the product of the two lengths. */
static bool matches(const struct pm_hostlist_item *item, struct attempt *attempt)
{
	bool reached[PM_NAME_MAX + 1], next[PM_NAME_MAX + 1];

	memset(reached, false, attempt->size + 1);
	reached[0] = true;
	for (size_t i = 0; i < item->token_count; i++) {
		follow_token(&item->tokens[i], attempt, reached, next);
		if (!memchr(next, true, attempt->size + 1))
			return false;
		memcpy(reached, next, attempt->size + 1);
	}
	return reached[attempt->size];
}

uint32_t pm_hostlist_item_matches(const struct pm_hostlist_item *item, const char *name,
				  size_t name_size, uint64_t *work)
{
	if (name_size < item->prefix_size || memcmp(item->text, name, item->prefix_size) != 0)
		return 0;

	struct attempt attempt = { name + item->prefix_size, name_size - item->prefix_size,
				   PM_READ_AS_HOSTLIST, 8 };
	bool as_hostlist = matches(item, &attempt);

	attempt.reading = PM_READ_AS_GLOB;

	bool as_glob = item->ambiguous ? matches(item, &attempt) : as_hostlist;

	if (work)
		*work += attempt.work;
	return (as_hostlist ? PM_READ_AS_HOSTLIST : 0) | (as_glob ? PM_READ_AS_GLOB : 0);
}
