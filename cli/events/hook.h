/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the command of --exec, for a limited time. */
#ifndef CLI_EVENTS_HOOK_H
#define CLI_EVENTS_HOOK_H

#include "osmperfmgr/report/records.h"

struct hook {
	const char *command; /* for sh; no event ever becomes part of it */
	uint64_t limit_ms;
	pm_fields_fn *fields; /* each becomes a variable: "peer_name" is OSMPERF_PEER_NAME */
	FILE *batch; /* if set, the hook reads its events from this file, and gets no variables */
	const char *cursor_file; /* which a hook that takes batches is told; may be NULL */
};

enum hook_outcome { HOOK_DONE, HOOK_AGAIN, HOOK_FAILED, HOOK_INTERRUPTED, HOOK_NOT_STARTED };

/* A line of KEY=VALUE, with a tab before each. False if memory is short. */
bool hook_add_to_batch(const struct hook *hook, const void *item);

/* A failure after stop_asked() counts as HOOK_INTERRUPTED. The error says how it failed. */
enum hook_outcome hook_run(const struct hook *hook, const void *item, struct pm_error *error);

#endif
