/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The one encoding of a DB, for the state file and the socket. See docs/state-format.md. */
#ifndef OSMPERFMGR_DB_SNAPSHOT_H
#define OSMPERFMGR_DB_SNAPSHOT_H

#include "osmperfmgr/db/db.h"

#define PM_SNAPSHOT_VERSION 1

/* False on a write error, with errno set. Does not flush. */
bool pm_snapshot_write(FILE *out, const struct pm_db *db);

/*
 * The same in two steps, for a DB that is locked: the first does no I/O, and is quicker than a
 * copy. It gives NULL if memory is short, and else one block to free.
 */
struct pm_snapshot *pm_snapshot_take(const struct pm_db *db);
bool pm_snapshot_send(FILE *out, const struct pm_snapshot *snapshot);

/*
 * Reads a snapshot that runs to the end of the stream. Any bytes at all may come here. NULL with
 * the reason on failure; errno is then EBADMSG if the bytes were at fault.
 */
struct pm_db *pm_snapshot_read(FILE *in, struct pm_error *error);

#endif
