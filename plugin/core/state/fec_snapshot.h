/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* State format 1 has no array of FEC records, so they travel as cells. */
#ifndef PLUGIN_CORE_STATE_FEC_SNAPSHOT_H
#define PLUGIN_CORE_STATE_FEC_SNAPSHOT_H

#include "osmperfmgr/db/fec.h"

#define PM_MOST_FEC_CELLS (2 * PM_FEC_COUNTERS + 1)

/* Writes the cells that stand for a port's record, if it has one, and returns how many. */
uint32_t pm_fec_to_cells(const struct pm_fec *fec, const struct pm_port *port,
			 struct pm_cell cells[PM_MOST_FEC_CELLS]);

/* Takes such cells out of this list, and gives the port its record. False if memory is short. */
bool pm_fec_from_cells(struct pm_db *db, const struct pm_port *port, struct pm_cell *cells,
		       uint32_t *count);

#endif
