/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/silence_cells.h"

#include <string.h>

#include "osmperfmgr/util/text.h"

/*
 * A silence's "when" is its end, or 0. Its value is this flag below a serial number: the time of
 * the command in ms, or one more than the last if that is more. So no clock can reorder two
 * commands, if the second knew of the first.
 */
#define ENDED 1

#define REASON_CELL_BYTES 8

static bool is_silence(const struct pm_cell *cell)
{
	return cell->kind == PM_CELL_PORT_SILENCE || cell->kind == PM_CELL_NODE_SILENCE;
}

static uint8_t reason_kind(uint8_t kind)
{
	return kind == PM_CELL_NODE_SILENCE ? PM_CELL_NODE_REASON : PM_CELL_PORT_REASON;
}

static bool is_reason_of(const struct pm_cell *cell, const struct pm_cell *silence)
{
	return cell->kind == reason_kind(silence->kind) && cell->id == silence->id;
}

bool pm_silence_holds(const struct pm_cell *cell, int64_t wall_ms)
{
	return is_silence(cell) && !(cell->value & ENDED) &&
	       (!cell->when || cell->when * INT64_C(1000) > wall_ms);
}

void pm_silence_load(struct pm_silence *silence, const struct pm_port *port,
		     const struct pm_cell *cell)
{
	char raw[PM_REASON_MAX + 1] = "", clean[PM_NAME_MAX + 1];
	size_t size = 0;

	*silence = (struct pm_silence){ .until_ms = cell->when * INT64_C(1000),
					.alert = cell->id,
					.of_node = cell->kind == PM_CELL_NODE_SILENCE };
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		const struct pm_cell *part = &port->cells->cell[i];

		if (!is_reason_of(part, cell))
			continue;
		for (uint32_t at = 0; at < REASON_CELL_BYTES && size < PM_REASON_MAX; at++)
			raw[size++] = (char)(part->value >> 8 * at);
	}
	/* It may come from a file. */
	pm_name_clean(clean, raw);
	memcpy(silence->reason, clean, strlen(clean));
}

static void drop_reason(struct pm_port *port, uint8_t kind, uint8_t alert)
{
	while (pm_cells_find(port->cells, reason_kind(kind), alert))
		pm_cells_set(&port->cells, reason_kind(kind), alert, 0);
}

static bool replace(struct pm_port *port, struct pm_cell record)
{
	drop_reason(port, record.kind, record.id);
	pm_cells_set(&port->cells, record.kind, record.id, 0);
	return pm_cells_append(&port->cells, record);
}

static uint64_t next_value(const struct pm_port *port, uint8_t kind, uint8_t alert, int64_t wall_ms)
{
	return PM_MAX((uint64_t)wall_ms, (pm_cells_get(port->cells, kind, alert) >> 1) + 1) << 1;
}

bool pm_silence_reserve(struct pm_port *port, const struct pm_silence *silence)
{
	size_t parts = (strlen(silence->reason) + REASON_CELL_BYTES - 1) / REASON_CELL_BYTES;

	return pm_cells_reserve(&port->cells, 1 + (uint32_t)parts);
}

void pm_silence_store(struct pm_port *port, const struct pm_silence *silence, int64_t wall_ms)
{
	uint8_t kind = silence->of_node ? PM_CELL_NODE_SILENCE : PM_CELL_PORT_SILENCE;
	uint32_t end_s = (uint32_t)PM_MIN((silence->until_ms + 999) / 1000, UINT32_MAX);

	replace(port, (struct pm_cell){ next_value(port, kind, silence->alert, wall_ms), end_s,
					kind, silence->alert });
	for (const char *text = silence->reason; *text;) {
		struct pm_cell part = { .kind = reason_kind(kind), .id = silence->alert };

		for (uint32_t at = 0; at < REASON_CELL_BYTES && *text; at++)
			part.value |= (uint64_t)(uint8_t)*text++ << 8 * at;
		pm_cells_append(&port->cells, part);
	}
}

bool pm_silence_end(struct pm_port *port, uint8_t kind, uint8_t alert, int64_t wall_ms)
{
	struct pm_cell *cell = pm_cells_find(port->cells, kind, alert);

	if (!cell || !pm_silence_holds(cell, wall_ms))
		return false;
	cell->value = next_value(port, kind, alert, wall_ms) | ENDED;
	drop_reason(port, kind, alert);
	return true;
}

void pm_silences_tidy(struct pm_port *port, int64_t wall_ms)
{
	/* A reason follows its record, so dropping it moves no cell that we have passed. */
	for (uint32_t i = 0; i < pm_cells_count(port->cells); i++) {
		struct pm_cell cell = port->cells->cell[i];

		if (is_silence(&cell) && !pm_silence_holds(&cell, wall_ms))
			drop_reason(port, cell.kind, cell.id);
	}
}

void pm_silences_merge(struct pm_port *port, const struct pm_port *other)
{
	uint32_t count = pm_cells_count(other->cells);

	for (uint32_t i = 0; i < count; i++) {
		const struct pm_cell *record = &other->cells->cell[i];

		if (!is_silence(record) ||
		    record->value <= pm_cells_get(port->cells, record->kind, record->id) ||
		    !replace(port, *record))
			continue;
		/* Reasons must never take the room that totals need. */
		for (uint32_t at = i; at < count && port->cells->count < PM_MAX_CELLS * 3 / 4; at++)
			if (is_reason_of(&other->cells->cell[at], record))
				pm_cells_append(&port->cells, other->cells->cell[at]);
	}
}

bool pm_node_has_silence(const struct pm_db *db, const struct pm_node *node, int64_t wall_ms)
{
	PM_FOR_EACH_PORT(port, db, node)
		for (uint32_t i = 0; i < pm_cells_count(port->cells); i++)
			if (pm_silence_holds(&port->cells->cell[i], wall_ms))
				return true;
	return false;
}
