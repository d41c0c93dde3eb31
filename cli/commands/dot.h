/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric as a Graphviz drawing. */
#ifndef CLI_COMMANDS_DOT_H
#define CLI_COMMANDS_DOT_H

#include "../common/result.h"

/* Marks the bad or busy cables among the result's rows. Writes nothing if memory is short. */
bool dot_write(FILE *out, const struct result *result);

#endif
