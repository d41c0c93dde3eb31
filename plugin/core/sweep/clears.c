/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* When to clear a narrow counter, and when to stop trying. */
#include "osmperfmgr/health/alerts.h"
#include "port_poll.h"

/* Sets with no effect before we say so and begin to back off. */
#define PATIENCE 3
#define LONGEST_BACK_OFF_SHIFT 10

static uint32_t half_full(const struct pm_sample *sample)
{
	uint32_t mask = 0;

	PM_FOR_EACH_BIT(id, sample->mask)
		if (sample->value[id] > pm_narrow_max(id) / 2)
			mask |= PM_BIT(id);
	return mask;
}

/* Counts one reading off each back-off. */
static uint32_t backed_off(struct pm_port *port, uint32_t mask)
{
	uint32_t resting = 0;

	PM_FOR_EACH_BIT(id, mask) {
		struct pm_cell *tries =
			pm_cells_find(port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id);

		if (tries && tries->when) {
			tries->when--;
			resting |= PM_BIT(id);
		}
	}
	return resting;
}

static void report_stuck(struct pm_round *round, const struct pm_poll *poll, uint32_t mask)
{
	PM_FOR_EACH_BIT(id, mask)
		if (pm_cells_get(poll->port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id) == PATIENCE)
			pm_round_log(round, "osmperfmgr: %s does not clear; trying less often : %s",
				     pm_counters[id].iba,
				     pm_cable_text(round->db, poll->node, poll->port, false).text);
}

void pm_clears_plan(struct pm_round *round, struct pm_poll *poll, const struct pm_sample *sample,
		    uint32_t fell)
{
	struct pm_port *port = poll->port;

	PM_FOR_EACH_BIT(id, fell)
		pm_cells_set(&port->cells, PM_CELL_CLEAR_TRIES, (uint8_t)id, 0);
	if (poll->step == PM_STEP_VERIFY) {
		report_stuck(round, poll, poll->to_clear);
		return;
	}

	uint32_t needed = round->policy == PM_CLEAR_NOTHING ? 0 : half_full(sample);
	uint32_t later = 0;

	if (!needed && !port->cells)
		return;
	if (poll->second_pass) {
		needed &= pm_cells_get(port->cells, PM_CELL_CLEAR_WANTED, 0);
	} else {
		needed &= ~backed_off(port, needed);
		if (round->policy == PM_CLEAR_AFTER_SAVE)
			later = needed & PM_ERROR_MASK;
	}
	pm_cells_set(&port->cells, PM_CELL_CLEAR_WANTED, 0, later);
	round->clears_wanted |= later != 0;
	poll->to_clear = needed & ~later;
}

bool pm_clears_commit(struct pm_round *round, struct pm_poll *poll)
{
	struct pm_cells **cells = &poll->port->cells;

	if (round->policy == PM_CLEAR_NOTHING ||
	    !pm_cells_reserve(cells, (uint32_t)__builtin_popcount(poll->to_clear) + 1))
		return false;
	pm_cells_set(cells, PM_CELL_CLEAR_SENT, 0,
		     pm_cells_get(*cells, PM_CELL_CLEAR_SENT, 0) | poll->to_clear);
	/* Each try counts as a failure until a reading shows the fall. */
	PM_FOR_EACH_BIT(id, poll->to_clear) {
		uint64_t tries = pm_cells_get(*cells, PM_CELL_CLEAR_TRIES, (uint8_t)id) + 1;

		pm_cells_set(cells, PM_CELL_CLEAR_TRIES, (uint8_t)id, tries);
		if (tries >= PATIENCE)
			pm_cells_find(*cells, PM_CELL_CLEAR_TRIES, (uint8_t)id)->when =
				PM_BIT(PM_MIN(2 * (tries - PATIENCE + 1), LONGEST_BACK_OFF_SHIFT));
	}
	return true;
}
