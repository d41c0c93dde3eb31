/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The heap of a command that loads one state, answers, and exits. */
#ifndef CLI_COMMON_HEAP_H
#define CLI_COMMON_HEAP_H

#include <stdbool.h>

/*
 * Asks for huge pages, since faults on small ones are a fifth of the time for a large fabric.
 * Memory that is freed is then kept, so this is not for a command that goes on running.
 */
void heap_prefer_huge_pages(void);

/* After that, has the kernel supply a little more of the heap early. False once it is enough. */
bool heap_warm_up(void);

/* In place of freeing a DB just before the exit, which would take a walk over all its ports. */
void heap_keep_to_the_end(void *memory);

#endif
