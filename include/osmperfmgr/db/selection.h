/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the ports that an operator names. */
#ifndef OSMPERFMGR_DB_SELECTION_H
#define OSMPERFMGR_DB_SELECTION_H

#include "osmperfmgr/db/db.h"

/*
 * The pattern is NODE or NODE:PORT. NODE is tried as a name, a node or port GUID, a LID and a glob,
 * and the first kind that matches wins. NULL or "" is every port. Only listed nodes match.
 *
 * Returns one bool per entry of db->ports, to be freed, or NULL with the reason.
 */
bool *pm_select(const struct pm_db *db, const char *pattern, struct pm_error *error);

#endif
