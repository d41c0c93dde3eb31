/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The one table of commands, for the console and the control socket. */
#ifndef OSMPERFMGR_MANAGER_COMMANDS_H
#define OSMPERFMGR_MANAGER_COMMANDS_H

#include "osmperfmgr/manager/manager.h"

enum pm_caller {
	PM_CALLER_CONSOLE,
	PM_CALLER_OWNER,  /* on the socket */
	PM_CALLER_READER, /* on the socket, and may change nothing */
};

/*
 * Runs a command line, given without its leading "perfmgr", and modifies the string. No lock is
 * held while "out" is written. A command that fails has written nothing.
 */
bool pm_command_run(struct pm_manager *manager, enum pm_caller caller, char *line, FILE *out,
		    struct pm_error *error);

/* The same for a client of the socket, as pm_control_handler's "run". */
bool pm_command_serve(void *manager, bool from_owner, char *line, FILE *out,
		      struct pm_error *error);

void pm_command_help(FILE *out);

#endif
