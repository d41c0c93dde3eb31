/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/state/clear_counters.h"

#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/state/inherit.h"

static void load_zeroed(struct pm_ledger *ledger, const struct pm_db *db,
			const struct pm_port *port)
{
	pm_ledger_load(ledger, db, port);
	ledger->lower_bound = 0;
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		ledger->carried[id] = -ledger->baseline[id];
}

/* Here "chosen" is NULL for a clear of the whole fabric. */
static bool reserve(struct pm_db *db, const uint8_t *chosen)
{
	struct pm_ledger ledger;
	uint64_t traffic_cells = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		for (uint32_t at = 0; (!chosen || chosen[i]) && at < PM_TRAFFIC_COUNTERS; at++)
			traffic_cells += db->ports[i].traffic[at] != 0;
	pm_ledger_pack(db, traffic_cells);
	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_port *port = &db->ports[i];

		if (chosen && !chosen[i])
			continue;
		load_zeroed(&ledger, db, port);
		if (!pm_cells_reserve(&port->cells,
				      pm_ledger_lacks(&ledger, db, port, PM_TOTAL_SET) + !!chosen))
			return false;
	}
	return true;
}

static void reset_port(struct pm_db *db, struct pm_port *port)
{
	struct pm_ledger ledger;

	load_zeroed(&ledger, db, port);
	pm_ledger_store(&ledger, db, port, PM_TOTAL_SET);
	pm_cells_drop(port->cells,
		      PM_BIT(PM_CELL_RECENT) | PM_BIT(PM_CELL_DETAIL) | PM_BIT(PM_CELL_CLEARED),
		      UINT32_MAX);
	pm_port_note(port, PM_NOTE_WIPED, false);
	pm_fec_start_over(db, port);
}

static uint64_t next_id(const struct pm_db *db, const struct pm_port *port, int64_t wall_ms)
{
	return PM_MAX((uint64_t)wall_ms, pm_last_clear(db, port).id + 1);
}

bool pm_db_reset(struct pm_db *db, int64_t wall_ms)
{
	uint64_t id = next_id(db, NULL, wall_ms);

	pm_inherit_settle(db);
	if (!reserve(db, NULL))
		return false;
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		id = PM_MAX(id, next_id(db, port, wall_ms));
		reset_port(db, port);
	}
	PM_FOR_EACH_NODE(node, db)
		node->reset_s = (uint32_t)(wall_ms / 1000);
	db->stat[PM_STAT_CLEARED_MS] = (uint64_t)wall_ms;
	db->stat[PM_STAT_CLEAR_ID] = id;
	db->stat[PM_STAT_COUNTS_FROM_MS] = 0;
	return true;
}

bool pm_db_reset_ports(struct pm_db *db, const uint8_t *chosen, int64_t wall_ms)
{
	pm_inherit_settle_ports(db, chosen);
	if (!reserve(db, chosen))
		return false;
	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_port *port = &db->ports[i];

		if (!chosen[i])
			continue;

		struct pm_last_clear clear = { next_id(db, port, wall_ms), wall_ms, true };

		reset_port(db, port);
		pm_last_clear_set(port, clear);
	}
	return true;
}
