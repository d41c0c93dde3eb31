/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The list of commands. "export" has a folder of its own. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "../common/command.h"

/* In the order of the help. Each has a "const struct command NAME_command" in its file. */
#define COMMANDS(EACH) \
	EACH(links) \
	EACH(ports) \
	EACH(top) \
	EACH(check) \
	EACH(events) \
	EACH(congestion) \
	EACH(history) \
	EACH(job) \
	EACH(record) \
	EACH(verify) \
	EACH(snapshot) \
	EACH(diff) \
	EACH(status) \
	EACH(enable) \
	EACH(disable) \
	EACH(sweep) \
	EACH(clear) \
	EACH(forget) \
	EACH(silence) \
	EACH(unsilence) \
	EACH(reload)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* A monitoring plugin's exit codes. */
enum verdict { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN };

#endif
