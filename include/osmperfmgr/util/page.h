/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Text that grows as it is written. Through a memory stream, each byte of a large table would be
 * copied three times more.
 */
#ifndef OSMPERFMGR_UTIL_PAGE_H
#define OSMPERFMGR_UTIL_PAGE_H

#include <stdio.h>
#include <string.h>

#include "osmperfmgr/util/base.h"

/* It begins as zeros. */
struct pm_page {
	char *bytes; /* to be freed; a NUL follows them */
	size_t size, capacity;
	bool failed; /* memory ran out, and some text is missing */
};

/* Leaves it with just this much room, and returns that. NULL if memory is short. */
char *pm_page_reserve(struct pm_page *page, size_t size);

/* Where so many more bytes and a NUL can go. NULL if memory is short. */
static inline char *pm_page_room(struct pm_page *page, size_t size)
{
	return size < page->capacity - page->size ? page->bytes + page->size :
						    pm_page_reserve(page, page->size + 2 * size);
}

/* Keeps what was written in that room, up to here. */
static inline void pm_page_keep(struct pm_page *page, char *end)
{
	*end = '\0';
	page->size = (size_t)(end - page->bytes);
}

static inline void pm_page_add(struct pm_page *page, const char *text, size_t size)
{
	char *at = pm_page_room(page, size);

	if (at)
		pm_page_keep(page, mempcpy(at, text, size));
}

static inline void pm_page_add_text(struct pm_page *page, const char *text)
{
	pm_page_add(page, text, strlen(text));
}

/* Leaves it empty. */
void pm_page_print(struct pm_page *page, FILE *out);

#endif
