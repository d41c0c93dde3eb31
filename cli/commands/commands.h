/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that main.c's table names. "export" has a folder of its own. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "../common/request.h"

/* A monitoring plugin's exit codes. */
enum verdict { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN };

/* Writes to stdout and returns the exit status. The caller prints the error, if one was set. */
typedef int command_fn(const struct request *request, struct pm_error *error);

command_fn command_status, command_enable, command_disable, command_sweep, command_clear,
	command_reload, command_snapshot, command_ports, command_links, command_top, command_check,
	command_diff;

#endif
