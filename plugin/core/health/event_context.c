/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "event_context.h"

#include "osmperfmgr/db/link_cells.h"

void pm_emit_at(const struct pm_event_context *context, const struct pm_node *node,
		const struct pm_port *port, enum pm_event_type type)
{
	pm_emit(context->observer, context->db, node, port,
		&(struct pm_event){ .type = type, .time = context->now });
}

void pm_emit_alert(const struct pm_event_context *context, const struct pm_node *node,
		   struct pm_port *port, uint32_t alert, bool raised)
{
	context->db->alert_changes++;
	pm_port_stamp(port, PM_CELL_ALERT_SINCE, (uint8_t)alert, raised ? PM_RAISED_HERE : 0,
		      context->now.wall_ms);
	pm_emit(context->observer, context->db, node, port,
		&(struct pm_event){ .type = raised ? PM_EVENT_ALERT_RAISED : PM_EVENT_ALERT_CLEARED,
				    .time = context->now,
				    .alert = alert });
}

void pm_set_alerts(const struct pm_event_context *context, const struct pm_node *node,
		   struct pm_port *port, pm_set active)
{
	pm_set before = pm_port_alerts(port);

	if (pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE, active))
		PM_FOR_EACH_BIT(alert, active ^ before)
			pm_emit_alert(context, node, port, alert, active & PM_BIT(alert));
}
