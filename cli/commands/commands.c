/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "commands.h"

#include <string.h>

/* Each has a "const struct command NAME_command" in its file. */
#define COMMANDS(EACH) \
	EACH(summary) \
	EACH(links) \
	EACH(ports) \
	EACH(nodes) \
	EACH(top) \
	EACH(check) \
	EACH(cable) \
	EACH(events) \
	EACH(congestion) \
	EACH(history) \
	EACH(job) \
	EACH(route) \
	EACH(impact) \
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
	EACH(reload) \
	EACH(selftest) \
	EACH(export) \
	EACH(serve)

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)

#define ADDRESS(name) &name##_command,
const struct command *const commands[] = { COMMANDS(ADDRESS) NULL };

const struct command *command_find(const char *name)
{
	for (size_t i = 0; name && commands[i]; i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	return NULL;
}
