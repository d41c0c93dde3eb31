/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (1 << 21)

/* Addresses only: a page costs nothing until it is used. Beyond this, pages are as usual. */
#define ROOM (1 << 26)

/* About what the DB of 100,000 ports takes. */
#define MOST_WARM (1 << 25)

/* The bytes that have their pages. A heap that gives them back is not worth warming. */
static size_t warm = MOST_WARM;

/* Any step may fail or be ignored, which costs only time. */
void heap_prefer_huge_pages(void)
{
	/* Large blocks too then come from the heap, and it does not shrink when this is freed. */
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	mallopt(M_ARENA_MAX, 1); /* all threads share that heap */

	char *room = malloc(ROOM + HUGE_PAGE);

	if (room)
		madvise(room + -(uintptr_t)room % HUGE_PAGE, ROOM, MADV_HUGEPAGE);
	free(room);
	warm = 0;
}

bool heap_warm_up(void)
{
	char *room = warm < MOST_WARM ? malloc(warm + HUGE_PAGE) : NULL;

	if (!room)
		return false;
	explicit_bzero(room + warm, HUGE_PAGE);
	warm += HUGE_PAGE;
	free(room);
	return true;
}

void heap_keep_to_the_end(void *memory)
{
	/* A leak checker must still find it. */
	static void *volatile kept __attribute__((unused));

	kept = memory;
}
