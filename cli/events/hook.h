/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs the command of --exec, for a limited time. */
#ifndef CLI_EVENTS_HOOK_H
#define CLI_EVENTS_HOOK_H

#include "osmperfmgr/report/records.h"

struct hook {
	const char *command; /* for sh; no event ever becomes part of it */
	uint64_t limit_ms;
	pm_fields_fn *fields; /* each becomes a variable: "peer_name" is OSMPERF_PEER_NAME */
};

enum hook_outcome { HOOK_DONE, HOOK_FAILED, HOOK_INTERRUPTED };

/* It is interrupted if it fails once stop_asked(). The error says how it failed. */
enum hook_outcome hook_run(const struct hook *hook, const void *item, struct pm_error *error);

#endif
