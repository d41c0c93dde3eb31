/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* State format 1 has no table of silences, so they travel as cells. */
#ifndef PLUGIN_CORE_STATE_SILENCE_SNAPSHOT_H
#define PLUGIN_CORE_STATE_SILENCE_SNAPSHOT_H

#include "osmperfmgr/db/db.h"

/* Writes the cells for the port's silences, as far as there is room, and returns how many. */
uint32_t pm_silences_to_cells(const struct pm_db *db, const struct pm_node *node,
			      const struct pm_port *port, struct pm_cell *cells, uint32_t room);

/* Moves such cells from this list to the DB's table, unsorted. False if memory is short. */
bool pm_silences_from_cells(struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port, struct pm_cell *cells, uint32_t *count);

#endif
