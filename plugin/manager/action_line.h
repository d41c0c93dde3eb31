/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Parses "PATTERN [--for TIME|ever] [--alert NAME] [--reason TEXT]". */
#ifndef PLUGIN_MANAGER_ACTION_LINE_H
#define PLUGIN_MANAGER_ACTION_LINE_H

#include "osmperfmgr/health/silences.h"

enum pm_action_option { PM_OPTION_FOR, PM_OPTION_ALERT, PM_OPTION_REASON, PM_ACTION_OPTIONS };

struct pm_action_line {
	const char *pattern;	   /* in the line; never empty */
	uint64_t for_ms;	   /* 0 for ever */
	struct pm_silence silence; /* its alert and reason */
};

/*
 * Cuts up the line. A value runs to the next word that starts with "--", or is in quotes, where a
 * backslash escapes a quote or itself. "options" is the set that is allowed; --for is then
 * required.
 */
bool pm_action_line_parse(struct pm_action_line *parsed, char *line, pm_set options,
			  struct pm_error *error);

#endif
