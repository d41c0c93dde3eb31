/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fabric as a Graphviz drawing. */
#ifndef CLI_COMMANDS_DOT_H
#define CLI_COMMANDS_DOT_H

#include "osmperfmgr/report/cable_table.h"

/* Marks and labels the bad or busy cables that the query finds. Writes nothing when it fails. */
bool dot_write(FILE *out, const struct pm_db *db, const struct pm_cable_query *query,
	       struct pm_error *error);

#endif
