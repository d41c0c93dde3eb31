/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "silence_snapshot.h"

#include <endian.h>
#include <string.h>

#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/util/text.h"

/* Kinds of cell. A node's are on its first port. Each cell of a reason has eight bytes of it. */
enum { PORT_SILENCE = 20, NODE_SILENCE, PORT_REASON, NODE_REASON };
#define TO_REASON (PORT_REASON - PORT_SILENCE)

/* Reasons leave this much room, for the records themselves. */
#define SPARE_CELLS 128

uint32_t pm_silences_to_cells(const struct pm_db *db, const struct pm_node *node,
			      const struct pm_port *port, struct pm_cell *cells, uint32_t room)
{
	uint8_t number = pm_port_number(db, node, port);
	uint32_t count = 0;

	PM_FOR_EACH_SILENCE(record, db, node) {
		uint8_t kind = record->of_node ? NODE_SILENCE : PORT_SILENCE;
		const char *reason = record->row.text ? record->row.text : "";

		if (count == room ||
		    number != (record->of_node ? node->first_number : record->number))
			continue;
		cells[count++] = (struct pm_cell){ record->serial << 1 | record->ended,
						   record->row.when_s, kind, record->alert };
		while (*reason && count + SPARE_CELLS < room) {
			uint64_t part = 0;
			size_t size = strnlen(reason, sizeof(part));

			memcpy(&part, reason, size);
			reason += size;
			cells[count++] = (struct pm_cell){ le64toh(part), 0, kind + TO_REASON,
							   record->alert };
		}
	}
	return count;
}

static bool add_record(struct pm_db *db, uint64_t guid, uint8_t number, const struct pm_cell *cell,
		       const struct pm_cell *end)
{
	char raw[PM_REASON_MAX + 1] = "", reason[PM_NAME_MAX + 1];
	size_t size = 0;

	for (const struct pm_cell *part = cell; part != end && size < PM_REASON_MAX; part++) {
		if (part->kind != cell->kind + TO_REASON || part->id != cell->id)
			continue;
		memcpy(raw + size, &(uint64_t){ htole64(part->value) }, sizeof(part->value));
		size += sizeof(part->value);
	}
	pm_name_clean(reason, raw);

	const struct pm_silence_record record = {
		.row = { .guid = guid, .text = *reason ? reason : NULL, .when_s = cell->when },
		.serial = cell->value >> 1,
		.number = cell->kind == NODE_SILENCE ? 0 : number,
		.alert = cell->id,
		.of_node = cell->kind == NODE_SILENCE,
		.ended = cell->value & 1,
	};

	return pm_side_append(&db->silences, &record, sizeof(record));
}

_Static_assert(PM_REASON_MAX % 8 == 0, "a reason must fill whole cells");

bool pm_silences_from_cells(struct pm_db *db, const struct pm_node *node,
			    const struct pm_port *port, struct pm_cell *cells, uint32_t *count)
{
	const struct pm_cell *end = cells + *count;

	*count = 0;
	for (const struct pm_cell *cell = cells; cell != end; cell++) {
		if (cell->kind < PORT_SILENCE || cell->kind > NODE_REASON)
			cells[(*count)++] = *cell;
		else if (cell->kind < PORT_REASON &&
			 !add_record(db, node->guid, pm_port_number(db, node, port), cell, end))
			return false;
	}
	return true;
}
