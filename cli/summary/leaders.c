/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "leaders.h"

#include <inttypes.h>

static struct pm_short_text name_of(const struct pm_db *db, const struct pm_node *node,
				    const struct pm_port *port)
{
	struct pm_port_view view;

	if (!port)
		return node->flags & PM_NODE_NAME_SHARED ?
			       pm_short_text("%s 0x%016" PRIx64, pm_node_name(db, node),
					     node->guid) :
			       pm_short_text("%s", pm_node_name(db, node));
	pm_port_view(&view, db, node, port);
	return pm_human_end(&view);
}

void leaders_offer(struct leaders *leaders, double figure, const struct pm_db *db,
		   const struct pm_node *node, const struct pm_port *port)
{
	uint32_t at = leaders->count;

	leaders->offered += figure > 0;
	if (figure <= 0 || (at == LEADERS && figure <= leaders->figure[LEADERS - 1]))
		return;
	leaders->count = PM_MIN(at + 1, LEADERS);
	for (at = leaders->count - 1; at && leaders->figure[at - 1] < figure; at--) {
		leaders->figure[at] = leaders->figure[at - 1];
		leaders->name[at] = leaders->name[at - 1];
	}
	leaders->figure[at] = figure;
	leaders->name[at] = name_of(db, node, port);
}
