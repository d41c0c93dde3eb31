/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric as a Graphviz drawing. */
#ifndef CLI_COMMANDS_DOT_H
#define CLI_COMMANDS_DOT_H

#include <stdbool.h>
#include <stdio.h>

/* Marks the bad or busy cables of a struct pm_ranking. Writes nothing if memory is short. */
bool dot_write(FILE *out, const void *ranking);

#endif
