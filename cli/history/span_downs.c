/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "span_downs.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/recent.h"
#include "store/past_events.h"

/* A node may take its links down this long before its reboot is noticed. */
#define LONGEST_BOOT_MS 900000

struct span {
	struct pm_db *db;
	const struct coverage *coverage;
};

void downs_add(struct downs *downs, uint32_t slot, uint64_t count, int64_t time_ms)
{
	if (downs->count == downs->room) {
		struct down *more = reallocarray(downs->each, 2 * downs->room + 64, sizeof(*more));

		downs->failed |= !more;
		if (!more)
			return;
		downs->each = more;
		downs->room = 2 * downs->room + 64;
	}
	downs->each[downs->count++] = (struct down){ count, time_ms, slot };
}

static struct pm_port *port_of(const struct pm_db *db, const struct pm_journal_port *end)
{
	const struct pm_node *node = end->guid ? pm_db_find(db, end->guid) : NULL;

	return node ? pm_node_port(db, node, end->number) : NULL;
}

static bool add_seen_down(void *context, const struct pm_journal_entry *entry)
{
	const struct span *span = context;

	for (size_t end = 0; !strcmp(entry->event, PM_LINK_DOWN_EVENT) && end < 2; end++) {
		struct pm_port *port = port_of(span->db, &entry->end[end]);

		if (port)
			pm_recent_add(port, PM_SEEN_DOWN, 1, (int64_t)entry->time_ms, 0);
	}
	return true;
}

static void discount_downs(struct pm_port *port, uint8_t id, int64_t from_ms, int64_t to_ms)
{
	uint64_t left = PM_DOWNS_PER_BOOT;

	for (uint32_t i = pm_cells_count(port->cells); left && i--;) {
		struct pm_cell *cell = &port->cells->cell[i];
		uint64_t part = PM_MIN(left, cell->value);

		if (cell->kind == PM_CELL_RECENT && cell->id == id &&
		    cell->when >= from_ms / 1000 && cell->when <= to_ms / 1000) {
			cell->value -= part;
			left -= part;
		}
	}
}

static bool discount_reboot(void *context, const struct pm_journal_entry *entry)
{
	const struct span *span = context;
	const struct pm_db *db = span->db;
	const struct pm_node *node = pm_db_find(db, entry->end[0].guid);
	int64_t period_ms = span->coverage->last.period_ms, time_ms = (int64_t)entry->time_ms;

	if (!node || strcmp(entry->event, PM_REBOOTED_EVENT) != 0)
		return true;
	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_port *ends[] = { port, pm_port_far_end(db, port) };

		for (size_t end = 0; end < 2 && ends[end]; end++) {
			discount_downs(ends[end], PM_SEEN_DOWN,
				       time_ms - LONGEST_BOOT_MS - period_ms, time_ms);
			discount_downs(ends[end], PM_LINK_DOWNED,
				       time_ms - LONGEST_BOOT_MS - period_ms, time_ms + period_ms);
		}
	}
	return true;
}

void downs_apply(const struct downs *downs, struct pm_db *db, const struct place *place_of,
		 struct store *store, const struct coverage *coverage)
{
	struct span span = { db, coverage };

	store_has_memory(store, !downs->failed);
	for (const struct down *down = downs->each; down && down != downs->each + downs->count;
	     down++)
		if (place_of[down->slot].port)
			pm_recent_add(place_of[down->slot].port, PM_LINK_DOWNED, down->count,
				      down->time_ms, 0);
	past_events_each(store, coverage->since_ms, coverage->until_ms, add_seen_down, &span);
	past_events_each(store, coverage->since_ms,
			 coverage->until_ms + LONGEST_BOOT_MS + coverage->last.period_ms,
			 discount_reboot, &span);
}
