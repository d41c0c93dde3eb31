/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What only the program itself may use, and never a query: standard output and standard error. */
#ifndef CLI_COMMON_TERMINAL_H
#define CLI_COMMON_TERMINAL_H

#include "command.h"

/* The width and colours of standard output. COLUMNS and NO_COLOR override them. */
struct pm_screen terminal_screen(void);

/* Runs the command's query, prints its notes and its output, and returns the exit status. */
int terminal_query(const struct request *request, struct pm_error *error);

/*
 * Prints "now" if it differs from "last", and then remembers it. "meanwhile" is added to a trouble,
 * and "over" is printed when "now" has become empty.
 */
void report_change(struct pm_error *last, const struct pm_error *now, const char *meanwhile,
		   const char *over);

#endif
