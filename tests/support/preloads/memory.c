/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * While the file "no-memory" is in the working folder, a topology cannot be applied: the table of
 * all LIDs, which that needs, cannot be allocated.
 */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload.h"

/* dlsym() itself calls calloc(). */
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *calloc(size_t count, size_t size)
{
	if (count != UINT16_MAX + 1 || size != sizeof(uint32_t) || access("no-memory", F_OK))
		return libc_calloc(count, size);
	errno = ENOMEM;
	return NULL;
}
