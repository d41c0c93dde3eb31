/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/residual.h"

#include "osmperfmgr/db/fec_cells.h"
#include "osmperfmgr/db/recent.h"

/* Healthy links lose a few blocks, in bursts. Fewer than this give no rate. */
#define FEWEST_BLOCKS 100

/* Blocks that come more slowly than this are not saved up, so a healthy port has no cell. */
#define LEAST_BER 1e-13

#define PARTS 1e18

static double bits_in(const struct pm_port *port, uint64_t ms)
{
	return pm_link_signal_rate(&port->link) * 8 * (double)ms / 1000;
}

static uint64_t cell(const struct pm_port *port, uint8_t id)
{
	return pm_cells_get(port->cells, PM_CELL_EFFECTIVE, id);
}

double pm_port_effective_ber(const struct pm_port *port)
{
	uint64_t parts = cell(port, PM_EFFECTIVE_RATE);

	return parts ? (double)parts / PARTS : -1;
}

bool pm_port_set_effective_ber(struct pm_port *port, double ber)
{
	return pm_cells_set(&port->cells, PM_CELL_EFFECTIVE, PM_EFFECTIVE_RATE,
			    ber > 0 ? (uint64_t)(PM_MIN(ber, 1) * PARTS + 0.5) : 0);
}

void pm_count_uncorrectable(struct pm_port *port, uint64_t blocks, int64_t interval_ms,
			    bool partial)
{
	double last = pm_port_effective_ber(port);
	uint64_t ms = (uint64_t)interval_ms;

	/* Readings in quick succession each have too few, so they are taken together. */
	if (blocks < FEWEST_BLOCKS) {
		if (partial)
			return;
		blocks += cell(port, PM_EFFECTIVE_BLOCKS);
		ms += cell(port, PM_EFFECTIVE_MS);
	}

	double bits = bits_in(port, ms), ber = (double)blocks / bits;
	bool enough = blocks >= FEWEST_BLOCKS, has_fallen = last * bits >= 2 * FEWEST_BLOCKS;
	bool saves = !enough && !has_fallen && (last > 0 || ber >= LEAST_BER);

	if (enough)
		pm_port_set_effective_ber(port, partial ? PM_MAX(ber, last) : ber);
	else if (has_fallen)
		pm_port_set_effective_ber(port, ber >= LEAST_BER ? ber : -1);
	pm_cells_set(&port->cells, PM_CELL_EFFECTIVE, PM_EFFECTIVE_BLOCKS, saves ? blocks : 0);
	pm_cells_set(&port->cells, PM_CELL_EFFECTIVE, PM_EFFECTIVE_MS, saves ? ms : 0);
	pm_cells_trim(&port->cells);
}

double pm_symbol_ber_of(const struct pm_db *db, const struct pm_port *port, uint64_t errors)
{
	double bits = bits_in(port, db->stat[PM_STAT_ALERT_WINDOW_MS]);

	return port->link.speed >= PM_HDR && bits > 0 ? PM_MIN((double)errors / bits, 1) : -1;
}

double pm_port_symbol_ber(const struct pm_db *db, const struct pm_port *port)
{
	if (!(port->flags & (PM_PORT_NARROW_ERRORS | PM_PORT_WIDE_ERRORS)))
		return -1;
	return pm_symbol_ber_of(db, port, pm_recent_growth(port, PM_SYMBOL_ERR));
}
