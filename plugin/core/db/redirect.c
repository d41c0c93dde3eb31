/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/redirect.h"

/* One cell holds the LID, P_Key, its index and the SL. The other holds the QP and its key. */
enum { PATH, QUEUE };

bool pm_redirect_get(const struct pm_port *port, struct pm_address *address)
{
	uint64_t path = pm_cells_get(port->cells, PM_CELL_REDIRECT, PATH);

	if (!path)
		return false;

	uint64_t queue = pm_cells_get(port->cells, PM_CELL_REDIRECT, QUEUE);

	*address = (struct pm_address){ .lid = (uint16_t)path,
					.pkey = (uint16_t)(path >> 16),
					.pkey_index = (uint16_t)(path >> 32),
					.sl = (uint8_t)(path >> 48),
					.qp = (uint32_t)queue,
					.qkey = (uint32_t)(queue >> 32) };
	return true;
}

bool pm_redirect_set(struct pm_port *port, const struct pm_address *address)
{
	return pm_cells_reserve(&port->cells, 2) &&
	       pm_cells_set(&port->cells, PM_CELL_REDIRECT, QUEUE,
			    (uint64_t)address->qkey << 32 | address->qp) &&
	       pm_cells_set(&port->cells, PM_CELL_REDIRECT, PATH,
			    (uint64_t)address->sl << 48 | (uint64_t)address->pkey_index << 32 |
				    (uint64_t)address->pkey << 16 | address->lid);
}

void pm_redirect_drop(struct pm_port *port)
{
	pm_cells_drop(port->cells, PM_BIT(PM_CELL_REDIRECT), UINT32_MAX);
}
