/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/clear_counters.h"

#include "osmperfmgr/db/inherit.h"

static void load_zeroed(struct pm_ledger *ledger, const struct pm_db *db,
			const struct pm_port *port)
{
	pm_ledger_load(ledger, db, port);
	ledger->lower_bound = 0;
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		ledger->carried[id] = -ledger->baseline[id];
}

static bool reserve_all(struct pm_db *db)
{
	struct pm_ledger ledger;
	uint64_t traffic_cells = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		for (uint32_t at = 0; at < PM_TRAFFIC_COUNTERS; at++)
			traffic_cells += db->ports[i].traffic[at] != 0;
	pm_ledger_pack(db, traffic_cells);
	for (uint32_t i = 0; i < db->port_count; i++) {
		load_zeroed(&ledger, db, &db->ports[i]);
		if (!pm_ledger_reserve(&ledger, db, &db->ports[i], PM_TOTAL_SET))
			return false;
	}
	return true;
}

bool pm_db_reset(struct pm_db *db, int64_t wall_ms)
{
	pm_inherit_settle(db);
	if (!reserve_all(db))
		return false;
	for (struct pm_port *port = db->ports; port != db->ports + db->port_count; port++) {
		struct pm_ledger ledger;

		load_zeroed(&ledger, db, port);
		pm_ledger_store(&ledger, db, port, PM_TOTAL_SET);
		pm_cells_drop(port->cells,
			      PM_BIT(PM_CELL_RECENT) | PM_BIT(PM_CELL_DETAIL) |
				      PM_BIT(PM_CELL_FIRST_GROWTH),
			      UINT32_MAX);
	}
	PM_FOR_EACH_NODE(node, db)
		node->reset_s = (uint32_t)(wall_ms / 1000);
	db->stat[PM_STAT_CLEARED_MS] = (uint64_t)wall_ms;
	db->stat[PM_STAT_CLEAR_ID] = PM_MAX((uint64_t)wall_ms, db->stat[PM_STAT_CLEAR_ID] + 1);
	return true;
}
