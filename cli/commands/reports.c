/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The declarations of ports and diff. They are weak, so one in a command's own file wins. */
#include "commands.h"

__attribute__((weak)) const struct command ports_command = {
	.name = "ports",
	.operands = "[PATTERN[:PORT]]",
	.summary = "show the totals, rates and state of ports",
	.more = "PATTERN is a node's name, a glob, a GUID or a LID. One port implies --details.\n"
		"--format also takes the dump formats: text, mach and prometheus.\n",
	.run = command_ports,
	.options = OPTIONS(&option_details, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DUMP),
	.most_operands = 1,
};

__attribute__((weak)) const struct command diff_command = {
	.name = "diff",
	.operands = "BEFORE AFTER [PATTERN]",
	.summary = "show what grew between two saved states",
	.more = "Each is a state file, or the output of \"osmperf snapshot\".\n",
	.run = command_diff,
	.outputs = RECORDS,
	.least_operands = 2,
	.most_operands = 3,
};
