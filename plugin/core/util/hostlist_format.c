/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/hostlist_format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIGITS 9
#define ENDING_ROOM sizeof("]... and 4294967295 more")

/* A name's first word: a stem, and the number that ends it. */
struct host {
	const char *name;
	int stem, digits; /* lengths */
	uint32_t number;
};

static struct host split(const char *name)
{
	struct host host = { .name = name + strspn(name, " ") };

	host.stem = (int)strcspn(host.name, " ");
	for (uint32_t unit = 1; host.stem && host.digits < MOST_DIGITS; unit *= 10) {
		char last = host.name[host.stem - 1];

		if (last < '0' || last > '9')
			break;
		host.number += unit * (uint32_t)(last - '0');
		host.stem--;
		host.digits++;
	}
	return host;
}

static int compare_stems(struct host a, struct host b)
{
	int order = memcmp(a.name, b.name, (size_t)PM_MIN(a.stem, b.stem));

	return order ? order : a.stem - b.stem;
}

static int compare_names(const void *left, const void *right)
{
	struct host a = split(*(const char *const *)left), b = split(*(const char *const *)right);
	int order = compare_stems(a, b);

	if (order || a.digits != b.digits)
		return order ? order : a.digits - b.digits;
	return (a.number > b.number) - (a.number < b.number);
}

static uint32_t sort_unique(const char **names, uint32_t count)
{
	uint32_t kept = 0;

	if (count)
		qsort((void *)names, count, sizeof(*names), compare_names);
	for (uint32_t i = 0; i < count; i++)
		if (!kept || compare_names((void *)&names[kept - 1], (void *)&names[i]))
			names[kept++] = names[i];
	return kept;
}

static bool share_brackets(struct host a, struct host b)
{
	return a.digits && b.digits && !compare_stems(a, b);
}

/* A range pads its numbers to the width of its first. */
static bool follows(struct host last, struct host next)
{
	return share_brackets(last, next) && next.number == last.number + 1 &&
	       (next.digits == last.digits || next.name[next.stem] != '0');
}

void pm_hostlist_compress(char *text, size_t size, const char **names, uint32_t count)
{
	size_t used = 0;
	uint32_t done = 0;
	bool open = false;

	count = sort_unique(names, count);
	while (done < count) {
		struct host first = split(names[done]), last = first;
		uint32_t end = done + 1;
		char range[MOST_DIGITS + 2] = "";

		while (end < count && follows(last, split(names[end])))
			last = split(names[end++]);
		if (end - done > 1)
			snprintf(range, sizeof(range), "-%.*s", last.digits, last.name + last.stem);

		bool goes_on = end < count && share_brackets(last, split(names[end]));
		bool bracketed = open || goes_on || *range;
		size_t length = (size_t)snprintf(text + used, size - used, "%s%.*s%s%.*s%s%s",
						 done ? "," : "", open ? 0 : first.stem, first.name,
						 bracketed && !open ? "[" : "", first.digits,
						 first.name + first.stem, range,
						 bracketed && !goes_on ? "]" : "");

		if (used + length + (end < count ? ENDING_ROOM : 1) > size)
			break;
		used += length;
		open = goes_on;
		done = end;
	}
	text[used] = '\0';
	if (done < count)
		snprintf(text + used, size - used, "%s and %u more",
			 open ? "]" :
			 done ? "" :
				"...",
			 count - done);
}
