/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "merge_clears.h"

#include "osmperfmgr/db/fec.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"

static pm_set narrow_counters(const struct pm_port *port)
{
	return PM_TOTAL_SET &
	       ~(port->flags & PM_PORT_WIDE_ERRORS ? PM_STANDARD_SET & ~PM_DATA_SET : 0) &
	       ~(port->flags & PM_PORT_WIDE_DATA ? PM_DATA_SET : 0);
}

/* The counters of which this manager has a count, or may have missed one. */
static pm_set counted(const struct pm_ledger *ledger)
{
	pm_set counters = ledger->lower_bound | ledger->clear_sent;

	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		counters |= pm_ledger_total(ledger, id) ? PM_BIT(id) : 0;
	return counters & PM_TOTAL_SET;
}

/* Of those, the ones that it may have cleared in the hardware. */
static pm_set emptied(const struct pm_ledger *ledger, const struct pm_port *port, bool was_zeroed)
{
	pm_set counters = ledger->lower_bound | ledger->clear_sent;

	/* After "clear", carried is minus the baseline, so a later Set can leave it at 0. */
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		if ((int64_t)ledger->carried[id] > 0 ||
		    (was_zeroed && !ledger->carried[id] && ledger->baseline[id]))
			counters |= PM_BIT(id);
	return counters & narrow_counters(port);
}

/* Drops what the port may have counted before that clear. Returns the counters that it emptied. */
static pm_set follow_clear(struct pm_db *loser, struct pm_port *port, struct pm_last_clear clear,
			   bool all_newer)
{
	bool cleared_hardware = (int64_t)loser->stat[PM_STAT_HARDWARE_CLEAR_MS] >= clear.wall_ms;
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, loser, port);

	pm_set hidden =
		cleared_hardware ? emptied(&ledger, port, pm_last_clear(loser, port).id) : 0;

	pm_last_clear_set(port, clear);
	if (all_newer)
		return hidden;
	/* Zero the loser's totals, marked since some counts may have come after the clear. */
	ledger.lower_bound = counted(&ledger);
	PM_FOR_EACH_BIT(id, PM_TOTAL_SET)
		ledger.carried[id] = -ledger.baseline[id];
	pm_ledger_store(&ledger, loser, port, PM_TOTAL_SET);
	pm_recent_expire(port, clear.wall_ms, 0);
	pm_cells_drop(port->cells, PM_BIT(PM_CELL_FLAPPED), (uint32_t)(clear.wall_ms / 1000));
	if (port->read_ms < clear.wall_ms)
		pm_fec_start_over(loser, port);
	return hidden;
}

static void follow_port_clears(struct pm_db *loser, struct pm_db *winner, bool ours_lose)
{
	PM_FOR_EACH_NODE(node, loser) {
		PM_FOR_EACH_PORT(port, loser, node) {
			struct pm_port *theirs = pm_port_in(winner, loser, node, port);
			struct pm_last_clear clear = pm_last_clear(winner, theirs);

			if (clear.id <= pm_last_clear(loser, port).id)
				continue;

			/* As when both were cleared in turn, with no sweep between. */
			bool all_newer =
				(int64_t)loser->stat[PM_STAT_COUNTS_FROM_MS] > clear.wall_ms;
			pm_set hidden = follow_clear(loser, port, clear, all_newer);

			if (!theirs || !(theirs->flags & PM_PORT_SOURCES) ||
			    !(port->flags & PM_PORT_SOURCES))
				continue;
			pm_port_mark(theirs, all_newer ? 0 : hidden);
			pm_cells_set(ours_lose ? &theirs->cells : &port->cells, PM_CELL_MERGE,
				     ours_lose ? PM_MERGE_BINDING : PM_MERGE_DECIDED,
				     PM_TOTAL_SET & ~(all_newer ? hidden : 0));
		}
	}
}

static void follow_clear_counters(struct pm_db *db, const struct pm_db *from)
{
	struct pm_last_clear clear = pm_last_clear(from, NULL);

	if (clear.id <= pm_last_clear(db, NULL).id)
		return;
	PM_FOR_EACH_NODE(node, db)
		node->reset_s = PM_MAX(node->reset_s, (uint32_t)(clear.wall_ms / 1000));
	db->stat[PM_STAT_CLEARED_MS] = (uint64_t)clear.wall_ms;
	db->stat[PM_STAT_CLEAR_ID] = clear.id;
}

void pm_merge_clears(struct pm_db *db, struct pm_db *saved)
{
	follow_port_clears(db, saved, true);
	follow_port_clears(saved, db, false);
	follow_clear_counters(db, saved);
	follow_clear_counters(saved, db);

	/* Earlier editions lack the figure, and have counts of any age. */
	uint64_t ours = db->stat[PM_STAT_COUNTS_FROM_MS],
		 theirs = PM_MAX(saved->stat[PM_STAT_COUNTS_FROM_MS], 1);

	db->stat[PM_STAT_COUNTS_FROM_MS] = ours ? PM_MIN(ours, theirs) : theirs;
	db->stat[PM_STAT_HARDWARE_CLEAR_MS] =
		PM_MAX(db->stat[PM_STAT_HARDWARE_CLEAR_MS], saved->stat[PM_STAT_HARDWARE_CLEAR_MS]);
}
