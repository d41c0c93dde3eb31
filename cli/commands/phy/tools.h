/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Runs perfquery, mstlink and mlxlink, and reads what they print. */
#ifndef CLI_COMMANDS_PHY_TOOLS_H
#define CLI_COMMANDS_PHY_TOOLS_H

#include "osmperfmgr/report/humanize.h"

enum tool_outcome { TOOL_MISSING, TOOL_FAILED, TOOL_RAN };

/* Without colours. */
struct tool_output {
	char text[16384];
};

/* The words end with NULL. It is ended after 10 s, or at the deadline on the monotonic clock. */
enum tool_outcome tool_run(struct tool_output *output, const char *const *words,
			   int64_t deadline_ms);

/* Of a line "KEY : VALUE" or "KEY:....VALUE". It is "" if there is none, or it is "N/A". */
struct pm_short_text tool_value(const struct tool_output *output, const char *key);

/* Those of a value such as "1.0,-2.5 [-8..6]", as far as there is room. Returns how many. */
uint32_t tool_figures(const char *value, double *figures, uint32_t room);

#endif
