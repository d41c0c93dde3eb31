/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/figures.h"

#include <string.h>

#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/health/view.h"

static void count_node(uint64_t stat[PM_STATS], const struct pm_db *db, const struct pm_node *node)
{
	bool listed = pm_node_listed(db, node);

	stat[PM_STAT_NODES] += listed;
	stat[PM_STAT_SILENT_NODES] += listed && node->unanswered_tries;
	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_port_verdict found = pm_judge_port(db, node, port);

		stat[PM_STAT_ALERTS] += pm_set_count(found.active);
		stat[PM_STAT_SILENCED_ALERTS] += pm_set_count(found.silenced);
		if (!listed || !pm_port_listed(port))
			continue;
		stat[PM_STAT_PORTS]++;
		stat[PM_STAT_STALE_PORTS] += pm_port_stale(db, node, port);
		stat[PM_STAT_LOWER_BOUNDS] += pm_set_count(pm_port_lower_bounds(db, node, port));
	}
}

void pm_figures(const struct pm_db *db, uint64_t stat[PM_STATS])
{
	uint64_t problems = pm_set_count(pm_problem_subjects(db));

	memmove(stat, db->stat, sizeof(db->stat));
	if (!db->node_count) {
		stat[PM_STAT_ALERTS] = PM_MAX(stat[PM_STAT_ALERTS], problems);
		return;
	}
	for (uint32_t id = PM_STAT_NODES; id <= PM_STAT_LOWER_BOUNDS; id++)
		stat[id] = 0;
	stat[PM_STAT_ALERTS] = problems;
	stat[PM_STAT_SILENCED_ALERTS] = 0;
	PM_FOR_EACH_NODE(node, db)
		count_node(stat, db, node);
}
