/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node's name inside a quoted string of Graphviz. */
#ifndef CLI_COMMON_DOT_NAME_H
#define CLI_COMMON_DOT_NAME_H

#include <stdint.h>
#include <stdio.h>

/* Shortened as by pm_fit_name(). The caller writes the quotes. */
void dot_put_name(FILE *out, const char *name, uint32_t width);

#endif
