/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The one encoding of a DB, for the state file and the socket. See docs/formats.md. */
#ifndef OSMPERFMGR_STATE_SNAPSHOT_H
#define OSMPERFMGR_STATE_SNAPSHOT_H

#include "osmperfmgr/db/db.h"

#define PM_SNAPSHOT_VERSION 1

/* False on a write error, with errno set. Does not flush. */
bool pm_snapshot_write(FILE *out, const struct pm_db *db);

/*
 * The same in steps, into memory of that size from malloc() or mmap(). The last adds the checksum,
 * and needs no DB, so that one can be unlocked by then.
 */
size_t pm_snapshot_size(const struct pm_db *db);
void pm_snapshot_encode(void *bytes, const struct pm_db *db);
void pm_snapshot_seal(void *bytes, size_t size);

/*
 * Reads a snapshot that runs to the end of the stream. Any bytes at all may come here. NULL with
 * the reason on failure; errno is then EBADMSG if the bytes were at fault.
 */
struct pm_db *pm_snapshot_read(FILE *in, struct pm_error *error);

#endif
