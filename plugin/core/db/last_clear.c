/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/last_clear.h"

/* The cell's "when" has the seconds, and its value the id above the milliseconds. */
#define MS_BITS 10

static struct pm_last_clear own_clear(const struct pm_port *port)
{
	const struct pm_cell *cell = port ? pm_cells_find(port->cells, PM_CELL_CLEARED, 0) : NULL;

	if (!cell)
		return (struct pm_last_clear){ 0 };
	return (struct pm_last_clear){ cell->value >> MS_BITS,
				       cell->when * INT64_C(1000) +
					       (int64_t)(cell->value % PM_BIT(MS_BITS)),
				       true };
}

struct pm_last_clear pm_last_clear(const struct pm_db *db, const struct pm_port *port)
{
	struct pm_last_clear own = own_clear(port);
	struct pm_last_clear all = { db->stat[PM_STAT_CLEAR_ID],
				     (int64_t)db->stat[PM_STAT_CLEARED_MS], false };

	/* Release 1.0.0 kept only the time. */
	if (!all.id)
		all.id = (uint64_t)all.wall_ms;
	return own.id > all.id ? own : all;
}

void pm_last_clear_set(struct pm_port *port, struct pm_last_clear clear)
{
	pm_cells_set(&port->cells, PM_CELL_CLEARED, 0, 0);
	if (clear.own)
		pm_cells_append(
			&port->cells,
			(struct pm_cell){ clear.id << MS_BITS | (uint64_t)(clear.wall_ms % 1000),
					  (uint32_t)(clear.wall_ms / 1000), PM_CELL_CLEARED, 0 });
}

int64_t pm_port_since_ms(const struct pm_node *node, const struct pm_port *port)
{
	return PM_MAX(node->reset_s * INT64_C(1000), own_clear(port).wall_ms);
}
