/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* State format 1 has no table for modules and the health of switches, so they travel as cells. */
#ifndef PLUGIN_CORE_STATE_PHY_SNAPSHOT_H
#define PLUGIN_CORE_STATE_PHY_SNAPSHOT_H

#include "osmperfmgr/db/db.h"

#define PM_MOST_PHY_CELLS 22

/* Returns how many it wrote. */
uint32_t pm_phy_to_cells(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port, struct pm_cell cells[PM_MOST_PHY_CELLS]);

/* For each port in order: takes those cells out of the list. False if memory is short. */
bool pm_phy_from_cells(struct pm_db *db, const struct pm_node *node, const struct pm_port *port,
		       struct pm_cell *cells, uint32_t *count);

#endif
