/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/util/page.h"

#include <stdlib.h>

char *pm_page_reserve(struct pm_page *page, size_t size)
{
	size_t capacity = page->size + size + 1;
	char *larger = realloc(page->bytes, capacity);

	if (!larger) {
		page->failed = true;
		return NULL;
	}
	page->bytes = larger;
	page->capacity = capacity;
	larger[page->size] = '\0';
	return larger + page->size;
}

void pm_page_print(struct pm_page *page, FILE *out)
{
	if (!page->size)
		return;
	fwrite(page->bytes, 1, page->size, out);
	pm_page_keep(page, page->bytes);
}
