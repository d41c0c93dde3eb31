/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Names as a Slurm hostlist. */
#ifndef OSMPERFMGR_UTIL_HOSTLIST_FORMAT_H
#define OSMPERFMGR_UTIL_HOSTLIST_FORMAT_H

#include "osmperfmgr/util/base.h"

/*
 * Writes "gpu[08-10,12],login1" for the first words of these names, each once, and sorts the
 * names. What does not fit is left out, and " and 7 more" counts it. "size" is at least 32.
 */
void pm_hostlist_compress(char *text, size_t size, const char **names, uint32_t count);

#endif
