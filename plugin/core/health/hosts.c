/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "hosts.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/links.h"
#include "osmperfmgr/health/port_alerts.h"

#define WRONG_RAIL PM_BIT(PM_ALERT_WRONG_RAIL)

/* Between two sweeps a host may go and come back, with the same adapters up. */
static int64_t last_boot_s(const struct pm_db *db, const struct pm_node *node)
{
	int64_t latest_s = 0;

	PM_FOR_EACH_ADAPTER(adapter, db, node)
		PM_FOR_EACH_PORT(port, db, adapter)
			latest_s = PM_MAX(latest_s, pm_port_when(port, PM_CELL_BOOTED, 0));
	return latest_s;
}

/* The time runs only while another cable is up, so a host that was off has all of it for booting.
 */
bool pm_adapter_is_down(const struct pm_review *review, const struct pm_node *node,
			struct pm_port *port)
{
	const struct pm_db *db = review->context.db;
	int64_t now_ms = review->context.now.wall_ms;
	bool down = !(port->flags & PM_PORT_LINKED) && pm_port_far_end(db, port) &&
		    pm_node_is_adapter(db, node);

	if (down && pm_port_alerts(port) & PM_BIT(PM_ALERT_ADAPTER_DOWN))
		return true;
	if (!down || pm_port_lost(db, node, port) || !pm_host_cables(db, node).up) {
		pm_cells_set(&port->cells, PM_CELL_LEFT_BEHIND, 0, 0);
		return false;
	}
	if (!pm_port_when(port, PM_CELL_LEFT_BEHIND, 0))
		pm_port_stamp(port, PM_CELL_LEFT_BEHIND, 0, 1, now_ms);

	struct pm_port *far = pm_port_far_end(db, port);
	int64_t since_s = PM_MAX(pm_port_when(port, PM_CELL_LEFT_BEHIND, 0),
				 PM_MAX(last_boot_s(db, node),
					pm_port_when(far, PM_CELL_OPEN_GROWTH, PM_LINK_DOWNED)));

	/* Only the switch's count tells a cable that stays down from one that is down at each look.
	 */
	far->flags |= PM_PORT_DUE;
	return !review->counts_partial &&
	       now_ms - since_s * 1000 >= (int64_t)review->config->adapter_down_ms;
}

/* A host may be off, or have factory names while it boots, so the alert lasts until it is seen
 * right. */
static bool is_still_wrong(const struct pm_db *db, const struct pm_node *node,
			   const struct pm_port *port)
{
	struct pm_place place = pm_place(db, node);

	if (!(port->flags & PM_PORT_LINKED)) {
		const struct pm_port *last = pm_port_peer(db, port);

		if (!last || pm_port_far_end(db, port) || last->peer == PM_NO_NODE)
			return last;
		/* Its last place has gone to a spare, or to the adapter that it was swapped with.
		 */
		place = pm_place(db, &db->nodes[last->peer]);
		return !place.named || place.off_rail;
	}
	return !place.named || place.off_rail ||
	       pm_place(db, &db->nodes[port->peer]).rail == PM_NO_NODE;
}

static void raise_for_host(const struct pm_event_context *context, const struct pm_node *node)
{
	const struct pm_db *db = context->db;
	struct pm_port *port = pm_alert_port_of(db, node);

	PM_FOR_EACH_ADAPTER(adapter, db, node)
		if (pm_port_with_alert(db, adapter, PM_ALERT_WRONG_RAIL))
			return;
	pm_set_alerts(context, node, port, pm_port_alerts(port) | WRONG_RAIL);
}

void pm_rails_review(const struct pm_event_context *context)
{
	const struct pm_db *db = context->db;

	PM_FOR_EACH_NODE(node, db) {
		struct pm_port *port = node->type == PM_NODE_CA ?
					       pm_port_with_alert(db, node, PM_ALERT_WRONG_RAIL) :
					       NULL;

		if (port && !is_still_wrong(db, node, port))
			pm_set_alerts(context, node, port, pm_port_alerts(port) & ~WRONG_RAIL);
	}
	PM_FOR_EACH_NODE(node, db)
		if (pm_swapped_with(db, node))
			raise_for_host(context, node);
}
