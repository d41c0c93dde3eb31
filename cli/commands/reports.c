/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The declarations of links, ports, check and diff. They are weak: one that is copied to the end
 * of its command's own file takes the place of the one here.
 *
 * A pattern is request->operand[0], and operand[2] for diff. For links to take one, copy its
 * declaration to links.c with .operands and .most_operands as for ports, and change the row
 * "links leaf1" in tests/cli/program.c.
 */
#include "commands.h"

__attribute__((weak)) const struct command links_command = {
	.name = "links",
	.summary = "rank the cables, worst first",
	.more = "A table on a terminal stops at 10 cables unless --limit is given.\n"
		"--format dot draws the fabric for Graphviz, with the bad links coloured.\n",
	.run = command_links,
	.options = OPTIONS(&option_bad, &option_sort, &option_limit, ANY_SOURCE),
	.outputs = RECORDS | PM_BIT(OUTPUT_DOT),
};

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

__attribute__((weak)) const struct command check_command = {
	.name = "check",
	.operands = "[PATTERN[:PORT]]",
	.summary = "list the active alerts, as a monitoring plugin",
	.more = "Exits 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN).\n",
	.run = command_check,
	.options = OPTIONS(ANY_SOURCE),
	.outputs = RECORDS,
	.monitors = true,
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
