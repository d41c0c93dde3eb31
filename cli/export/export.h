/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* "osmperf export": serves a manager's counters to Prometheus. */
#ifndef CLI_EXPORT_EXPORT_H
#define CLI_EXPORT_EXPORT_H

#include "../common/source.h"

/*
 * Takes the command's own arguments, and serves until SIGTERM or SIGINT. Returns the exit status,
 * and sets the error if that is not 0.
 */
int export_main(const struct source *source, int argc, char **argv, struct pm_error *error);

#endif
