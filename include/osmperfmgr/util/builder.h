/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Builds text in the caller's buffer, piece by piece. It gives what snprintf() would, cut short and
 * ended by a NUL, but reads no format, which would be most of a large table's time.
 */
#ifndef OSMPERFMGR_UTIL_BUILDER_H
#define OSMPERFMGR_UTIL_BUILDER_H

#include <string.h>

#include "osmperfmgr/util/base.h"

struct pm_builder {
	char *at;   /* the NUL that ends the text */
	char *last; /* the buffer's last byte */
};

/* The size is at least 1. */
static inline struct pm_builder pm_builder_on(char *buffer, size_t size)
{
	*buffer = '\0';
	return (struct pm_builder){ buffer, buffer + size - 1 };
}

static inline size_t pm_builder_room(const struct pm_builder *builder)
{
	return (size_t)(builder->last - builder->at);
}

static inline void pm_build_bytes(struct pm_builder *builder, const char *bytes, size_t size)
{
	size_t room = pm_builder_room(builder);
	char *at = builder->at;

	/* Two copies, so that the first needs no call where its size is a constant. */
	if (size <= room) {
		memcpy(at, bytes, size);
		at += size;
	} else {
		at = mempcpy(at, bytes, room);
	}
	*at = '\0';
	builder->at = at;
}

static inline void pm_build_text(struct pm_builder *builder, const char *text)
{
	pm_build_bytes(builder, text, strlen(text));
}

static inline void pm_build_char(struct pm_builder *builder, char byte)
{
	pm_build_bytes(builder, &byte, 1);
}

/* As "%" PRIu64, "0x%016" PRIx64 and "%.*f". */
void pm_build_number(struct pm_builder *builder, uint64_t number);
void pm_build_guid(struct pm_builder *builder, uint64_t guid);
void pm_build_real(struct pm_builder *builder, double real, int decimals);

#endif
