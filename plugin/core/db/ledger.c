/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/ledger.h"

#include <string.h>

#include "osmperfmgr/db/inherit.h"

/* A baseline that no later reading can be compared with. */
#define NO_BASELINE UINT64_MAX

/* A counter this wide does not regrow to exactly its old value by chance. */
#define TRUSTED_BITS 16

void pm_ledger_load(struct pm_ledger *ledger, const struct pm_port *port)
{
	*ledger = (struct pm_ledger){ 0 };
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *cell = &port->cells->cell[i];

		if (cell->id >= PM_COUNTERS)
			continue;
		if (cell->kind == PM_CELL_BASELINE)
			ledger->baseline[cell->id] = cell->value;
		else if (cell->kind == PM_CELL_CARRIED)
			ledger->carried[cell->id] = cell->value;
		else if (cell->kind == PM_CELL_LOWER_BOUND)
			ledger->lower_bound = cell->value & PM_ALL_MASK;
		else if (cell->kind == PM_CELL_CLEAR_SENT)
			ledger->clear_sent = cell->value & PM_ALL_MASK;
	}
	memcpy(&ledger->baseline[PM_FIRST_TRAFFIC], port->traffic, sizeof(port->traffic));
}

static uint32_t lacks(const struct pm_port *port, uint8_t kind, uint32_t id, uint64_t value)
{
	return value && !pm_cells_find(port->cells, kind, (uint8_t)id);
}

static bool reserve(const struct pm_ledger *ledger, struct pm_port *port, uint32_t mask)
{
	uint32_t more = lacks(port, PM_CELL_LOWER_BOUND, 0, ledger->lower_bound) +
			lacks(port, PM_CELL_CLEAR_SENT, 0, ledger->clear_sent);

	PM_FOR_EACH_BIT(id, mask & PM_ERROR_MASK)
		more += lacks(port, PM_CELL_BASELINE, id, ledger->baseline[id]);
	PM_FOR_EACH_BIT(id, mask)
		more += lacks(port, PM_CELL_CARRIED, id, ledger->carried[id]);
	return !more || pm_cells_reserve(&port->cells, more);
}

bool pm_ledger_store(const struct pm_ledger *ledger, struct pm_port *port, uint32_t mask)
{
	if (!reserve(ledger, port, mask))
		return false;
	PM_FOR_EACH_BIT(id, mask & PM_TRAFFIC_MASK)
		port->traffic[id - PM_FIRST_TRAFFIC] = ledger->baseline[id];
	if (!port->cells)
		return true;
	PM_FOR_EACH_BIT(id, mask & PM_ERROR_MASK)
		pm_cells_set(&port->cells, PM_CELL_BASELINE, (uint8_t)id, ledger->baseline[id]);
	PM_FOR_EACH_BIT(id, mask)
		pm_cells_set(&port->cells, PM_CELL_CARRIED, (uint8_t)id, ledger->carried[id]);
	pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0, ledger->lower_bound);
	pm_cells_set(&port->cells, PM_CELL_CLEAR_SENT, 0, ledger->clear_sent);
	return true;
}

static void rebase(struct pm_ledger *ledger, uint32_t id, uint64_t baseline)
{
	ledger->carried[id] = pm_ledger_total(ledger, id) - baseline;
	ledger->baseline[id] = baseline;
}

/* The narrow and the wide register of one counter need not agree. Returns what it changed. */
static uint32_t follow_source(struct pm_ledger *ledger, uint16_t *flags,
			      const struct pm_sample *sample)
{
	static const struct {
		uint32_t mask;
		uint16_t flag[2];
	} groups[] = {
		{ PM_ALL_MASK & ~PM_DATA_MASK, { PM_PORT_NARROW_ERRORS, PM_PORT_WIDE_ERRORS } },
		{ PM_DATA_MASK, { PM_PORT_NARROW_DATA, PM_PORT_WIDE_DATA } },
	};
	uint32_t switched = 0, changed = 0;

	for (size_t i = 0; i < PM_ARRAY_SIZE(groups); i++) {
		uint16_t other = groups[i].flag[!sample->wide];

		if (!(sample->mask & groups[i].mask))
			continue;
		if (*flags & other)
			switched |= groups[i].mask;
		*flags = (*flags & ~other) | groups[i].flag[sample->wide];
	}
	PM_FOR_EACH_BIT(id, switched) {
		bool both_zero =
			sample->mask & PM_BIT(id) && !sample->value[id] && !ledger->baseline[id];

		if (pm_counters[id].narrow_bits && !both_zero) {
			rebase(ledger, id, NO_BASELINE);
			changed |= PM_BIT(id);
		}
	}
	return changed;
}

/* Returns how much the total grows. */
static uint64_t step(struct pm_ledger *ledger, uint32_t id, uint64_t value)
{
	uint64_t baseline = ledger->baseline[id];
	bool ours = ledger->clear_sent & PM_BIT(id);

	if (baseline == NO_BASELINE) {
		ledger->lower_bound |= PM_BIT(id);
		rebase(ledger, id, value);
		return 0;
	}
	ledger->baseline[id] = value;
	if (value < baseline) {
		/* Someone else's clear came at an unknown time after our last reading. */
		if (!ours)
			ledger->lower_bound |= PM_BIT(id);
		ledger->carried[id] += baseline;
		return value;
	}
	/* Our clear was lost, or it ran and has been overtaken. Count the smaller answer. */
	if (ours && (value > baseline || pm_counters[id].narrow_bits < TRUSTED_BITS))
		ledger->lower_bound |= PM_BIT(id);
	return value - baseline;
}

bool pm_ledger_book(struct pm_port *port, const struct pm_sample *sample,
		    uint64_t growth[PM_COUNTERS], uint32_t *fell)
{
	struct pm_ledger ledger;
	uint64_t grown[PM_COUNTERS];
	uint16_t flags = port->flags;
	uint32_t moved = 0;

	pm_ledger_load(&ledger, port);

	uint32_t rebased = follow_source(&ledger, &flags, sample);

	*fell = 0;
	PM_FOR_EACH_BIT(id, sample->mask) {
		uint64_t value = sample->value[id];

		if (value && value == (sample->wide ? UINT64_MAX : pm_narrow_max(id)))
			ledger.lower_bound |= PM_BIT(id);
		if (value == ledger.baseline[id] && !(ledger.clear_sent & PM_BIT(id)))
			continue;
		if (value < ledger.baseline[id])
			*fell |= PM_BIT(id);
		grown[id] = step(&ledger, id, value);
		moved |= PM_BIT(id);
	}
	/* Traffic counters are cleared with no save first, so saved ones may have missed clears. */
	if (flags & PM_PORT_BASELINE_SUSPECT && !sample->wide)
		ledger.lower_bound |= moved & PM_TRAFFIC_MASK;
	if (sample->mask & PM_ERROR_MASK)
		flags &= ~PM_PORT_BASELINE_SUSPECT;
	ledger.clear_sent &= ~sample->mask;
	if (!pm_ledger_store(&ledger, port, moved | rebased))
		return false;
	port->flags = flags;
	PM_FOR_EACH_BIT(id, moved)
		growth[id] += grown[id];
	return true;
}

static void load_zeroed(struct pm_ledger *ledger, const struct pm_port *port)
{
	pm_ledger_load(ledger, port);
	ledger->lower_bound = 0;
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		ledger->carried[id] = -ledger->baseline[id];
}

bool pm_db_reset(struct pm_db *db, int64_t wall_ms)
{
	struct pm_ledger ledger;

	pm_inherit_settle(db);
	for (uint32_t i = 0; i < db->port_count; i++) {
		load_zeroed(&ledger, &db->ports[i]);
		if (!reserve(&ledger, &db->ports[i], PM_ALL_MASK))
			return false;
	}
	for (uint32_t i = 0; i < db->port_count; i++) {
		struct pm_port *port = &db->ports[i];

		load_zeroed(&ledger, port);
		pm_ledger_store(&ledger, port, PM_ALL_MASK);
		pm_cells_drop(port->cells, PM_BIT(PM_CELL_RECENT) | PM_BIT(PM_CELL_DETAIL),
			      UINT32_MAX);
	}
	PM_FOR_EACH_NODE(node, db)
		node->reset_s = (uint32_t)(wall_ms / 1000);
	db->stat[PM_STAT_CLEARED_MS] = (uint64_t)wall_ms;
	return true;
}
