/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The files of page/, which make copies into the program. */
#ifndef CLI_SERVE_PAGE_H
#define CLI_SERVE_PAGE_H

#include <stddef.h>
#include <stdint.h>

struct page_file {
	const char *name;
	const uint8_t *bytes;
	size_t size;
};

/* Up to one with no name. */
extern const struct page_file page_files[];

#endif
