/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands that act on chosen cables. */
#ifndef CLI_COMMANDS_ACTIONS_H
#define CLI_COMMANDS_ACTIONS_H

#include "../common/command.h"

/*
 * Each takes one pattern. Without it, "clear" is clear_counters and "silence" lists, from any
 * source and as records too. "silence" takes --for, --alert and --reason, and "unsilence" --alert.
 */
command_fn command_clear, command_forget, command_silence, command_unsilence;

#endif
