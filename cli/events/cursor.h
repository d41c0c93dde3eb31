/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The file of --cursor-file. One process holds it at a time. */
#ifndef CLI_EVENTS_CURSOR_H
#define CLI_EVENTS_CURSOR_H

#include "osmperfmgr/os/held_file.h"

#include "../common/feed.h"

struct cursor {
	struct pm_held_file file; /* with no path, there is nothing to save */
	struct position saved;
};

#define NO_CURSOR ((struct cursor){ .file = { .fd = -1 } })

/* Reads *at from the file. One that is missing or empty is given *at instead. */
bool cursor_open(struct cursor *cursor, const char *path, struct position *at,
		 struct pm_error *error);

/* Whole and synced, and only if it has moved. */
bool cursor_save(struct cursor *cursor, struct position at, struct pm_error *error);

void cursor_close(struct cursor *cursor);

#endif
