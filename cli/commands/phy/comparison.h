/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Holds our readings of a port against a tool's. Nothing that it writes names a node or a cable. */
#ifndef CLI_COMMANDS_PHY_COMPARISON_H
#define CLI_COMMANDS_PHY_COMPARISON_H

#include "ends.h"
#include "tools.h"

enum kind {
	KIND_ERRORS,
	KIND_TRAFFIC,
	KIND_FEC,
	KIND_FIRMWARE, /* from here on, those of vendor registers */
	KIND_IDENTITY,
	KIND_TEMPERATURE,
	KIND_POWER,
	KIND_ADVICE,
	KINDS
};

/* With one tool. */
struct comparison {
	const char *tool;
	enum tool_outcome outcome; /* the best of its runs */
	bool tried;
	FILE *details; /* gets a line for each reading */
	uint32_t agree[KINDS], differ[KINDS];
};

/* What perfquery printed for a port: without options, and with --extended. */
struct counter_outputs {
	struct tool_output narrow, wide;
};

/* Our reading was made between the tool's two. */
void compare_counters(struct comparison *with, const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port, const struct counter_outputs *before,
		      const struct counter_outputs *after);
void compare_fec(struct comparison *with, const struct pm_db *db, const struct pm_port *port,
		 const struct tool_output *output);
void compare_registers(struct comparison *with, const struct end *end,
		       const struct tool_output *output);

/* Blanks the serial number wherever it lies, and so every other text too. */
void blank_identity(struct pm_register_reply *reply, uint32_t page);

#endif
