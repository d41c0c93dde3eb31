/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/quality.h"

#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"

/* Beyond the missed sweeps, for one that is slow. */
#define STALE_SLACK_MS 2000

pm_set pm_port_known(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	pm_set read = pm_cells_get(port->cells, PM_CELL_READ, 0);

	if (port->flags & (PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS))
		read |= PM_STANDARD_SET & ~PM_DATA_SET;
	if (port->flags & (PM_PORT_NARROW_DATA | PM_PORT_WIDE_DATA))
		read |= PM_DATA_SET;
	return (read & PM_TOTAL_SET & pm_counters_offered(node->capabilities)) |
	       pm_fec_known(db, port);
}

static bool is_at_narrow_max(const struct pm_cell *cell)
{
	return cell->kind == PM_CELL_BASELINE && cell->id < PM_COUNTERS &&
	       cell->value == pm_narrow_max(cell->id);
}

/* A wide field that sits at the narrow maximum may be a copy of a register that is stuck. */
static pm_set maybe_stuck(const struct pm_port *port)
{
	pm_set marks = 0;

	if (!(port->flags & PM_PORT_WIDE_ERRORS))
		return 0;
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++)
		if (is_at_narrow_max(&port->cells->cell[i]))
			marks |= PM_BIT(port->cells->cell[i].id);
	marks &= PM_STANDARD_SET & ~PM_TRAFFIC_SET;
	if (pm_port_baseline(port, PM_XMIT_WAIT) == pm_narrow_max(PM_XMIT_WAIT))
		marks |= PM_BIT(PM_XMIT_WAIT);
	return marks;
}

pm_set pm_port_lower_bounds(const struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port)
{
	pm_set marks = pm_cells_get(port->cells, PM_CELL_LOWER_BOUND, 0) | maybe_stuck(port);

	return marks ? marks & pm_port_known(db, node, port) : 0;
}

int64_t pm_port_age_ms(const struct pm_db *db, const struct pm_port *port)
{
	return port->read_ms ? PM_MAX((int64_t)db->stat[PM_STAT_TAKEN_MS] - port->read_ms, 0) : -1;
}

bool pm_port_stale(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	uint64_t sweep_ms = PM_MAX(db->stat[PM_STAT_PERIOD_MS], db->stat[PM_STAT_SWEEP_US] / 1000);
	uint64_t sweeps = pm_port_is_up(db, node, port) ? 2 : PM_DOWN_PORT_SWEEPS + 1;

	return !port->read_ms || port->flags & PM_PORT_MISSED || node->flags & PM_NODE_ABSENT ||
	       (uint64_t)pm_port_age_ms(db, port) > sweeps * sweep_ms + STALE_SLACK_MS;
}

bool pm_port_overdue(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	return pm_port_stale(db, node, port) &&
	       (port->flags & PM_PORT_MISSED || !pm_port_noted(port, PM_NOTE_UNREAD));
}

/* A 64-bit register often reads 15 or 255 by chance, but 65,535 only if it is stuck there. */
pm_set pm_port_full(const struct pm_db *db, const struct pm_port *port)
{
	uint32_t least_bits = port->flags & PM_PORT_WIDE_ERRORS ? 16 : 0;
	pm_set full = 0;

	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (is_at_narrow_max(cell) && pm_counters[cell->id].bits >= least_bits)
			full |= PM_BIT(cell->id);
	}
	return (full & PM_ERROR_SET) | pm_fec_full(db, port);
}
