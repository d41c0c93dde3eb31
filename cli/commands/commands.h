/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The list of commands. "export" has a folder of its own. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "../common/command.h"
#include "../congestion/list.h"
#include "../events/list.h"
#include "../history/list.h"
#include "../plan/list.h"
#include "action_list.h"

/* In the order of the help. Each has a "const struct command NAME_command" in its file. */
#define COMMANDS(EACH) \
	EACH(links) \
	EACH(ports) \
	EACH(top) \
	EACH(check) \
	EVENTS_COMMANDS(EACH) \
	CONGESTION_COMMANDS(EACH) \
	HISTORY_COMMANDS(EACH) \
	PLAN_COMMANDS(EACH) \
	EACH(snapshot) \
	EACH(diff) \
	EACH(status) \
	EACH(enable) \
	EACH(disable) \
	EACH(sweep) \
	ACTION_COMMANDS(EACH) \
	EACH(reload)

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

/* A monitoring plugin's exit codes. */
enum verdict { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN };

#endif
