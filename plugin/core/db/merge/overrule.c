/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "overrule.h"

#include "../first_growth.h"
#include "../runner_up.h"
#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/recent.h"

static pm_set narrow_counters(const struct pm_port *port)
{
	return PM_TOTAL_SET &
	       ~(port->flags & PM_PORT_WIDE_ERRORS ? PM_STANDARD_SET & ~PM_DATA_SET : 0) &
	       ~(port->flags & PM_PORT_WIDE_DATA ? PM_DATA_SET : 0);
}

/*
 * A Set that was overtaken leaves only a mark. A "clear" leaves minus the baseline carried, which
 * the next Set may bring back to just 0.
 */
static bool may_have_been_emptied(const struct pm_ledger *ledger, uint32_t id, bool zeroed)
{
	return (int64_t)ledger->carried[id] > 0 ||
	       (ledger->clear_sent | ledger->lower_bound) & PM_BIT(id) ||
	       (zeroed && !ledger->carried[id] && ledger->baseline[id]);
}

/* Neither half a reading nor those around a Set move read_ms. */
static bool was_read_since(const struct pm_db *db, const struct pm_port *port, int64_t wall_ms)
{
	const struct pm_cell *part = pm_cells_find(port->cells, PM_CELL_PARTLY_READ, 0);

	if (port->read_ms >= wall_ms)
		return true;
	if (db->stat[PM_STAT_EDITION] < PM_EDITION_OF_MERGE_CELLS)
		return port->flags & PM_PORT_MISSED;
	return part && part->when * INT64_C(1000) + (int64_t)(part->value % 1001) > wall_ms;
}

struct pm_overruled pm_overrule_port(struct pm_db *db, struct pm_port *port, int64_t cleared_ms,
				     bool cleared_hardware)
{
	bool read_since = was_read_since(db, port, cleared_ms) || cleared_hardware;
	struct pm_last_clear own = pm_last_clear(db, port);
	bool all_newer = own.wall_ms > cleared_ms;
	struct pm_ledger ledger;
	pm_set known = 0, emptied = 0;

	pm_ledger_load(&ledger, db, port);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET) {
		uint64_t before = all_newer ? 0 : pm_ledger_total(&ledger, id);

		if (may_have_been_emptied(&ledger, id, own.id))
			emptied |= PM_BIT(id);
		if (!before || pm_first_growth_rewind(port, id, cleared_ms, &before))
			known |= PM_BIT(id);
		else if (read_since)
			ledger.lower_bound |= PM_BIT(id);
		ledger.carried[id] -= before;
	}
	pm_ledger_store(&ledger, db, port, PM_TOTAL_SET);
	pm_cells_drop(port->cells, PM_BIT(PM_CELL_FIRST_GROWTH), UINT32_MAX);
	pm_runners_up_drop(port, PM_TOTAL_SET);
	pm_recent_expire(port, cleared_ms, 0);
	if (port->read_ms < cleared_ms)
		pm_fec_start_over(db, port);

	/* If it has not cleared the hardware since, it knows nothing that the other does not. */
	pm_set in_doubt = cleared_hardware ? emptied & narrow_counters(port) : 0;

	return (struct pm_overruled){ .usable = in_doubt & known, .hidden = in_doubt & ~known };
}

void pm_overrule_recent(const struct pm_db *db, struct pm_port *port)
{
	struct pm_ledger ledger;
	uint64_t left[PM_COUNTERS];

	pm_ledger_load(&ledger, db, port);
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		left[id] =
			ledger.lower_bound & PM_BIT(id) ? UINT64_MAX : pm_ledger_total(&ledger, id);
	/* The newest growth is what the total holds. */
	for (uint32_t i = pm_cells_count(port->cells); i--;) {
		struct pm_cell *cell = &port->cells->cell[i];

		if (cell->kind != PM_CELL_RECENT || cell->id >= PM_COUNTERS)
			continue;
		cell->value = PM_MIN(cell->value, left[cell->id]);
		left[cell->id] -= cell->value;
	}
}
