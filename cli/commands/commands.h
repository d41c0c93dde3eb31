/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The list of commands. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "../common/command.h"

/* In the order of the help, and then NULL. */
extern const struct command *const commands[];

/* NULL if there is none of this name, or no name. */
const struct command *command_find(const char *name);

#endif
