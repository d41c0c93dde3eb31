/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Takes over saved totals: our own after a restart, or another manager's after a failover. */
#ifndef OSMPERFMGR_STATE_INHERIT_H
#define OSMPERFMGR_STATE_INHERIT_H

#include "osmperfmgr/db/ledger.h"

/*
 * Consumes "saved". Ports that the DB has never read take its accounts at once. Where both have
 * accounts, no clock can say whose baseline is newer, so both follow the next reading and the
 * better total wins. Totals are never added together.
 *
 * It is "late" if we have been clearing the hardware while the file was out of reach. Each side
 * may then hold counts that the other lacks, so such totals are lower bounds whichever wins.
 */
bool pm_inherit(struct pm_db *db, struct pm_db *saved, int64_t wall_ms, bool late);

/* For a port with PM_PORT_INHERITED, after the sample has been booked on it. True if they judge its
 * growth in our place. */
bool pm_inherit_sample(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		       const struct pm_sample *sample, struct pm_reading_context context);

/* Decides for the ports that have not been read since, and frees the inherited DB. */
void pm_inherit_settle(struct pm_db *db);

/* Decides for the ports whose entry is not 0, and leaves the others waiting. */
void pm_inherit_settle_ports(struct pm_db *db, const uint8_t *chosen);

#endif
