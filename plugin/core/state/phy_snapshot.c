/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "phy_snapshot.h"

#include <endian.h>
#include <string.h>

#include "osmperfmgr/signal/phy_table.h"

/* Kinds of cell, whose ids number the words of a row. A switch's are on its first port. */
enum { OF_PORT = 61, OF_SWITCH };

#define TEXT_SIZE (PM_LABEL_SIZE - 1)

/* As docs/formats.md has it. */
union record {
	struct {
		uint8_t type, reason, side, unused[3];
		uint16_t figure[17];
		char text[3][TEXT_SIZE];
	};
	uint64_t word[PM_MOST_PHY_CELLS / 2];
};

_Static_assert(sizeof(union record) == PM_MOST_PHY_CELLS / 2 * sizeof(uint64_t), "see above");

#define AT(member) offsetof(struct pm_phy, member)

static const uint8_t texts[] = { AT(module.vendor), AT(module.part), AT(module.serial) };
static const uint8_t figures[] = {
	AT(module.length_dm),	     AT(bad_fans),
	AT(module.heat.now),	     AT(module.heat.limits.low),
	AT(module.heat.limits.high), AT(module.rx.lane[0]),
	AT(module.rx.lane[1]),	     AT(module.rx.lane[2]),
	AT(module.rx.lane[3]),	     AT(module.rx.limits.low),
	AT(module.rx.limits.high),   AT(module.tx.lane[0]),
	AT(module.tx.lane[1]),	     AT(module.tx.lane[2]),
	AT(module.tx.lane[3]),	     AT(module.tx.limits.low),
	AT(module.tx.limits.high),
};

static uint32_t to_cells(const struct pm_phy *phy, uint8_t kind, struct pm_cell *cells)
{
	if (!phy)
		return 0;

	union record record = { .word = { 0 } };
	uint32_t count = 0;

	record.type = phy->module.type;
	record.reason = phy->down.reason;
	record.side = phy->down.side;
	for (size_t i = 0; i < PM_ARRAY_SIZE(figures); i++) {
		memcpy(&record.figure[i], (const char *)phy + figures[i], sizeof(uint16_t));
		record.figure[i] = htole16(record.figure[i]);
	}
	for (size_t i = 0; i < PM_ARRAY_SIZE(texts); i++) {
		const char *text = (const char *)phy + texts[i];

		memcpy(record.text[i], text, strnlen(text, TEXT_SIZE));
	}
	for (uint8_t id = 0; id < PM_MOST_PHY_CELLS / 2; id++)
		if (record.word[id])
			cells[count++] = (struct pm_cell){ le64toh(record.word[id]),
							   phy->row.when_s, kind, id };
	return count;
}

uint32_t pm_phy_to_cells(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port, struct pm_cell cells[PM_MOST_PHY_CELLS])
{
	uint32_t count = to_cells(pm_port_phy(db, node, port), OF_PORT, cells);

	if (port == &db->ports[node->ports])
		count += to_cells(pm_phy_find(db, node->guid, PM_WHOLE_SWITCH), OF_SWITCH,
				  cells + count);
	return count;
}

/* Any bytes at all may be in the record. */
static void decode(struct pm_phy *phy, const union record *record)
{
	phy->module.type = record->type <= PM_UNPLUGGED ? record->type : PM_MODULE_UNKNOWN;
	phy->down.reason = record->reason;
	phy->down.side = record->side <= PM_SIDE_REMOTE ? record->side : PM_SIDE_UNKNOWN;
	for (size_t i = 0; i < PM_ARRAY_SIZE(figures); i++)
		memcpy((char *)phy + figures[i], &(uint16_t){ le16toh(record->figure[i]) },
		       sizeof(uint16_t));
	for (size_t i = 0; i < PM_ARRAY_SIZE(texts); i++) {
		const char *text = record->text[i];

		for (size_t at = 0; at < TEXT_SIZE && text[at] >= ' ' && text[at] <= '~'; at++)
			((char *)phy + texts[i])[at] = text[at];
	}
}

static bool from_cells(struct pm_db *db, struct pm_phy phy, uint8_t kind, bool belongs,
		       struct pm_cell *cells, uint32_t *count)
{
	union record record = { .word = { 0 } };
	uint32_t all = *count;

	*count = 0;
	for (uint32_t i = 0; i < all; i++) {
		if (cells[i].kind != kind) {
			cells[(*count)++] = cells[i];
		} else if (cells[i].id < PM_ARRAY_SIZE(record.word)) {
			record.word[cells[i].id] = htole64(cells[i].value);
			phy.row.when_s = cells[i].when;
		}
	}
	if (*count == all || !belongs)
		return true;
	decode(&phy, &record);
	return pm_side_append(&db->phy, &phy, sizeof(phy));
}

bool pm_phy_from_cells(struct pm_db *db, const struct pm_node *node, const struct pm_port *port,
		       struct pm_cell *cells, uint32_t *count)
{
	struct pm_phy phy = { .row.guid = node->guid, .number = PM_WHOLE_SWITCH };

	if (!*count)
		return true;
	if (!from_cells(db, phy, OF_SWITCH, port == &db->ports[node->ports], cells, count))
		return false;
	phy.number = pm_port_number(db, node, port);
	return from_cells(db, phy, OF_PORT, phy.number != PM_WHOLE_SWITCH, cells, count);
}
