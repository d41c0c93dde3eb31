/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "slots.h"

#include <stdlib.h>
#include <string.h>

static int by_port(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	if (a->guid != b->guid)
		return a->guid > b->guid ? 1 : -1;
	return a->number - b->number;
}

uint32_t slots_count(struct store *store)
{
	int64_t count = STORE_RUN(store, "SELECT max(slot) + 1 FROM ports");

	if (count >= 0 && count <= PM_MAX_PORTS)
		return (uint32_t)count;
	store_damaged(store, "it has too many ports");
	return 0;
}

static bool make_room(struct slots *slots, struct store *store, size_t count)
{
	struct slot *larger = reallocarray(slots->sorted, count + 1, sizeof(*larger));

	if (larger)
		slots->sorted = larger;
	return store_has_memory(store, larger);
}

bool slots_read(struct slots *slots, struct store *store)
{
	uint32_t count = slots_count(store);

	slots->count = 0;
	if (!make_room(slots, store, count))
		return false;

	sqlite3_stmt *row =
		STORE_QUERY(store, "SELECT slot, guid, number FROM ports ORDER BY 1", 0);

	for (; slots->count < count && store_step(store, row) &&
	       sqlite3_column_int64(row, 0) == slots->count;
	     slots->count++)
		slots->sorted[slots->count] =
			(struct slot){ (uint64_t)sqlite3_column_int64(row, 1), slots->count,
				       (uint8_t)sqlite3_column_int(row, 2) };
	sqlite3_finalize(row);
	if (slots->count < count)
		store_damaged(store, "a port is missing");
	qsort(slots->sorted, slots->count, sizeof(*slots->sorted), by_port);
	return !store->failed;
}

const struct slot *slot_find(const struct slots *slots, uint64_t guid, uint8_t number)
{
	return bsearch(&(struct slot){ .guid = guid, .number = number }, slots->sorted,
		       slots->count, sizeof(*slots->sorted), by_port);
}

static uint32_t add_slot(struct slots *slots, struct store *store, uint64_t guid, uint8_t number)
{
	if (slots->count == PM_MAX_PORTS)
		store_fail(store, "it has seen too many ports: start a new file");
	STORE_RUN(store, "INSERT INTO ports VALUES (?, ?, ?)", slots->count, (int64_t)guid, number);
	slots->sorted[slots->count] = (struct slot){ guid, slots->count, number };
	return slots->count++;
}

uint32_t *slots_assign(struct slots *slots, struct store *store, const struct pm_db *db)
{
	uint32_t *slot_of = calloc((size_t)db->port_count + 1, sizeof(*slot_of));

	if (!store_has_memory(store, slot_of) ||
	    !make_room(slots, store, (size_t)slots->count + db->port_count)) {
		free(slot_of);
		return NULL;
	}

	/* New slots go after these, unsorted until the end. */
	const struct slots known = *slots;

	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			uint8_t number = pm_port_number(db, node, port);
			const struct slot *old = slot_find(&known, node->guid, number);

			slot_of[port - db->ports] =
				old ? old->slot : add_slot(slots, store, node->guid, number);
		}
	}
	if (slots->count > known.count)
		qsort(slots->sorted, slots->count, sizeof(*slots->sorted), by_port);
	return slot_of;
}

sqlite3_stmt *names_query(struct store *store, int64_t sample)
{
	return STORE_QUERY(store,
			   "SELECT name FROM names WHERE sample <= ? AND guid = ?"
			   " ORDER BY sample DESC LIMIT 1",
			   sample);
}

const char *name_of(struct store *store, sqlite3_stmt *query, uint64_t guid)
{
	sqlite3_reset(query);
	sqlite3_bind_int64(query, 2, (int64_t)guid);

	const char *name =
		store_step(store, query) ? (const char *)sqlite3_column_text(query, 0) : NULL;

	return name ? name : PM_NAME_UNKNOWN;
}

void names_write(struct store *store, const struct pm_db *db, const struct pm_db *known,
		 int64_t sample)
{
	sqlite3_stmt *query = names_query(store, sample);
	sqlite3_stmt *insert = STORE_QUERY(
		store, "REPLACE INTO names (sample, guid, name) VALUES (?, ?, ?)", sample);

	PM_FOR_EACH_NODE(node, db) {
		const struct pm_node *old = known ? pm_db_find(known, node->guid) : NULL;
		const char *name = pm_node_name(db, node);

		if (!strcmp(name,
			    old ? pm_node_name(known, old) : name_of(store, query, node->guid)))
			continue;
		sqlite3_bind_int64(insert, 2, (int64_t)node->guid);
		sqlite3_bind_text(insert, 3, name, -1, SQLITE_STATIC);
		store_step(store, insert);
	}
	sqlite3_finalize(query);
	sqlite3_finalize(insert);
}
