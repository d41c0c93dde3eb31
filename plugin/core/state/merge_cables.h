/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Brings two managers to agree on which cables and nodes are still expected. */
#ifndef PLUGIN_CORE_STATE_MERGE_CABLES_H
#define PLUGIN_CORE_STATE_MERGE_CABLES_H

#include "osmperfmgr/db/db.h"

/* Forgets in a saved state what we have forgotten. Call it before the DB takes that one's nodes. */
void pm_forget_in_saved(struct pm_db *saved, const struct pm_db *db);

/*
 * Forgets what the saved state has, but for cables that are up. Unless "final", our topology may be
 * older than the operator's word, and those wait for another call.
 */
void pm_forget_as_saved(struct pm_db *db, const struct pm_db *saved, bool final);

/* For a port that is down: takes the last peer that only the other manager saw. */
void pm_take_last_peer(struct pm_db *db, struct pm_port *port, const struct pm_db *saved,
		       const struct pm_port *theirs);

#endif
