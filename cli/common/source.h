/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Where answers come from: a manager's control socket or a saved state. These calls print nothing,
 * keep nothing between calls and raise no SIGPIPE, so any thread may make them.
 */
#ifndef CLI_COMMON_SOURCE_H
#define CLI_COMMON_SOURCE_H

#include "osmperfmgr/db/db.h"

#define SOURCE_DEFAULT_TIMEOUT_MS 10000

/* At most one of the paths is set. With neither, each call looks for the one running manager. */
struct source {
	const char *socket;
	const char *file;
	uint64_t timeout_ms; /* for a whole exchange with a manager; 0 for the default */
};

/* The whole DB, for pm_db_destroy(), or NULL with the reason. */
struct pm_db *source_load(const struct source *source, struct pm_error *error);

/* The same for a caller that needs only db->stat. There may be no nodes. */
struct pm_db *source_load_status(const struct source *source, struct pm_error *error);

/* What to tell the user if these counters are from a manager that is not sweeping, or NULL. */
const char *source_warning(const struct source *source, const struct pm_db *db);

/* Why no verdict can rest on this DB, or NULL. */
const char *source_why_too_old(const struct source *source, const struct pm_db *db);

/* Has the manager run a line of protocol.h, and copies its output. A file runs nothing. */
bool source_run(const struct source *source, const char *command, FILE *out,
		struct pm_error *error);

#endif
