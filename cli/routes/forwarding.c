/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "forwarding.h"

#include <stdlib.h>
#include <string.h>

bool forwarding_open(struct forwarding *forwarding, const struct pm_db *db,
		     struct route_tables tables)
{
	struct pm_route_table table;

	*forwarding = (struct forwarding){ db, calloc((size_t)db->node_count + 1, sizeof(table)) };
	for (size_t at = 0;
	     forwarding->table && pm_route_tables_next(tables.bytes, tables.size, &at, &table);) {
		const struct pm_node *node = pm_db_find(db, table.guid);

		if (node && node->type == PM_NODE_SWITCH)
			forwarding->table[node - db->nodes] = table;
	}
	return forwarding->table;
}

uint32_t forwarding_next_lid(const struct forwarding *forwarding, const struct pm_port *port,
			     uint32_t after)
{
	uint32_t leaf = pm_switch_beyond(forwarding->db, port);

	if (leaf == PM_NO_NODE || after + 1 >= forwarding->table[leaf].size)
		return 0;

	const struct pm_route_table *table = &forwarding->table[leaf];
	const uint8_t *found =
		memchr(table->port_of_lid + after + 1, port->peer_number, table->size - after - 1);

	return found ? (uint32_t)(found - table->port_of_lid) : 0;
}
