/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/port_alerts.h"

#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/signal/ber.h"
#include "osmperfmgr/signal/residual.h"

pm_set pm_port_alerts(const struct pm_port *port)
{
	pm_set known = 0;

	PM_FOR_EACH_BIT(alert, pm_cells_get(port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE))
		if (alert < PM_ALERTS && alert != PM_ALERT_SILENT && pm_alert_kinds[alert].name)
			known |= PM_BIT(alert);
	return known;
}

static bool has_recent(const struct pm_port *port, uint8_t id)
{
	return port &&
	       (pm_cells_find(port->cells, PM_CELL_RECENT, id) ||
		(id == PM_LINK_DOWNED && pm_cells_find(port->cells, PM_CELL_RECENT, PM_SEEN_DOWN)));
}

pm_set pm_port_present_alerts(const struct pm_db *db, const struct pm_port *port)
{
	pm_set alerts = port->cells ? pm_port_alerts(port) : 0;

	if (alerts & PM_BIT(PM_ALERT_SYMBOL_BER) && !has_recent(port, PM_SYMBOL_ERR))
		alerts &= ~PM_BIT(PM_ALERT_SYMBOL_BER);
	PM_FOR_EACH_BIT(alert, alerts) {
		uint8_t id = pm_alert_kinds[alert].counter;

		if (pm_alert_kinds[alert].counts && !has_recent(port, id) &&
		    (id != PM_LINK_DOWNED || !has_recent(pm_port_far_end(db, port), id)))
			alerts &= ~PM_BIT(alert);
	}
	return alerts;
}

struct pm_port *pm_alert_port_of(const struct pm_db *db, const struct pm_node *node)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (port->peer != PM_NO_NODE)
			return port;
	return &db->ports[node->ports];
}

pm_set pm_alerts_at(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	bool silent = node->flags & PM_NODE_ALERT && port == pm_alert_port_of(db, node);

	return pm_port_alerts(port) | (silent ? PM_BIT(PM_ALERT_SILENT) : 0);
}

struct pm_port *pm_port_with_alert(const struct pm_db *db, const struct pm_node *node,
				   uint32_t alert)
{
	PM_FOR_EACH_PORT(port, db, node)
		if (port->cells && pm_port_alerts(port) & PM_BIT(alert))
			return port;
	return NULL;
}

bool pm_cable_in_switch_errors(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);

	return pm_cells_get(port->cells, PM_CELL_SWITCH_ERRORS, 0) ||
	       (far && pm_cells_get(far->cells, PM_CELL_SWITCH_ERRORS, 0));
}

double pm_alert_rate(const struct pm_db *db, const struct pm_port *port, uint32_t alert)
{
	if (alert == PM_ALERT_RAW_BER)
		return pm_port_raw_ber(db, port);
	return alert == PM_ALERT_EFFECTIVE_BER ? pm_port_effective_ber(port) :
						 pm_port_symbol_ber(db, port);
}
