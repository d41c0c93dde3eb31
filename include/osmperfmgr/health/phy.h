/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When modules and switches are read under "vendor_queries always", and what follows from it. */
#ifndef OSMPERFMGR_HEALTH_PHY_H
#define OSMPERFMGR_HEALTH_PHY_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/signal/phy_table.h"

/* PM_NOT_ASKED if the port's device may be asked, and otherwise why not. */
enum pm_outcome pm_why_not_ask(const struct pm_node *node, const struct pm_port *port);

/* Gives a row to each switch and cabled port that may be asked. False if memory is short. */
bool pm_phy_add_rows(struct pm_db *db);

/* The port at whose address the row is read. NULL, and its figures end, if it cannot be now. */
const struct pm_port *pm_phy_address(const struct pm_db *db, const struct pm_node *node,
				     struct pm_phy *phy);

/* The pages to ask for, if the row was last asked no later than this. Otherwise none. */
pm_set pm_phy_due_pages(struct pm_phy *phy, int64_t asked_until_ms);

/* Any event may come here. True if it has made a reading due. */
bool pm_phy_follow(struct pm_db *db, const struct pm_event *event);

/* Takes the replies, by enum pm_page, and tells of what has changed. */
void pm_phy_book(struct pm_db *db, const struct pm_node *node, struct pm_phy *phy,
		 const struct pm_register_reply *pages, struct pm_time now,
		 const struct pm_observer *observer);

/* Raises or ends the row's alarm now. Otherwise the next review of all alerts does. */
void pm_phy_review(struct pm_db *db, const struct pm_config *config, const struct pm_phy *phy,
		   struct pm_time now, const struct pm_observer *observer);

#endif
