/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "runner_up.h"

/* The ids of PM_CELL_RUNNERS_UP. */
enum { WAITING, CLEAR_SENT };

/* Its baseline, what it carries, and the two sets. */
#define CELLS_OF_ONE 4

pm_set pm_runners_up(struct pm_ledger *ledger, const struct pm_port *port)
{
	pm_set waiting = PM_TOTAL_SET & pm_cells_get(port->cells, PM_CELL_RUNNERS_UP, WAITING);

	if (!waiting)
		return 0;
	*ledger = (struct pm_ledger){ .clear_sent = pm_cells_get(port->cells, PM_CELL_RUNNERS_UP,
								 CLEAR_SENT) };
	PM_FOR_EACH_BIT(id, waiting) {
		ledger->baseline[id] =
			pm_cells_get(port->cells, PM_CELL_RUNNER_UP_BASELINE, (uint8_t)id);
		ledger->carried[id] =
			pm_cells_get(port->cells, PM_CELL_RUNNER_UP_CARRIED, (uint8_t)id);
	}
	return waiting;
}

void pm_runners_up_offer(struct pm_port *port, const struct pm_ledger *exact, pm_set counters)
{
	struct pm_ledger held;
	pm_set waiting = pm_runners_up(&held, port);

	PM_FOR_EACH_BIT(id, counters) {
		bool never_counted = !exact->baseline[id] && !exact->carried[id];
		bool beaten = waiting & PM_BIT(id) &&
			      pm_ledger_total(&held, id) > pm_ledger_total(exact, id);

		if (never_counted || beaten || !pm_cells_reserve(&port->cells, CELLS_OF_ONE))
			continue;
		pm_runners_up_drop(port, PM_BIT(id));
		pm_cells_set(&port->cells, PM_CELL_RUNNER_UP_BASELINE, (uint8_t)id,
			     exact->baseline[id]);
		pm_cells_set(&port->cells, PM_CELL_RUNNER_UP_CARRIED, (uint8_t)id,
			     exact->carried[id]);
		pm_cells_include(&port->cells, PM_CELL_RUNNERS_UP, WAITING, PM_BIT(id));
		pm_cells_include(&port->cells, PM_CELL_RUNNERS_UP, CLEAR_SENT,
				 exact->clear_sent & PM_BIT(id));
	}
}

void pm_runners_up_drop(struct pm_port *port, pm_set counters)
{
	pm_set waiting = pm_cells_get(port->cells, PM_CELL_RUNNERS_UP, WAITING);

	if (!(waiting & counters))
		return;
	PM_FOR_EACH_BIT(id, waiting & counters) {
		pm_cells_set(&port->cells, PM_CELL_RUNNER_UP_BASELINE, (uint8_t)id, 0);
		pm_cells_set(&port->cells, PM_CELL_RUNNER_UP_CARRIED, (uint8_t)id, 0);
	}
	pm_cells_set(&port->cells, PM_CELL_RUNNERS_UP, WAITING, waiting & ~counters);
	pm_cells_set(&port->cells, PM_CELL_RUNNERS_UP, CLEAR_SENT,
		     pm_cells_get(port->cells, PM_CELL_RUNNERS_UP, CLEAR_SENT) & ~counters);
}
