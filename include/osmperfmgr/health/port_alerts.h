/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which alerts a port has. A cable's alert is kept at one of its ends. */
#ifndef OSMPERFMGR_HEALTH_PORT_ALERTS_H
#define OSMPERFMGR_HEALTH_PORT_ALERTS_H

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/db/db.h"

/* Those that are about a node, whatever port stands for it. */
#define PM_NODE_ALERTS \
	(PM_BIT(PM_ALERT_SILENT) | PM_BIT(PM_ALERT_SWITCH_LOST) | PM_BIT(PM_ALERT_SWITCH_ERRORS) | \
	 PM_BIT(PM_ALERT_SWITCH_ALARM))

/* The ids of PM_CELL_ALERTS. */
enum { PM_ALERTS_ACTIVE, PM_ALERTS_LOGGED, PM_ALERTS_SILENCED, PM_ALERTS_LOGGED_SILENCED };

/* The port's active alerts, of the kinds that this release knows. */
pm_set pm_port_alerts(const struct pm_port *port);

/*
 * The same, less those whose growth has left the alert window. Only a sweep ends an alert, and a
 * manager that is disabled makes none.
 */
pm_set pm_port_present_alerts(const struct pm_db *db, const struct pm_port *port);

/* The node's port that has this alert, or NULL. */
struct pm_port *pm_port_with_alert(const struct pm_db *db, const struct pm_node *node,
				   uint32_t alert);

/* True if the cable has no alert for its errors because switch_errors stands for them. */
bool pm_cable_in_switch_errors(const struct pm_db *db, const struct pm_port *port);

/* The port that stands for a node in its PM_ALERT_SILENT: its first cabled one. */
struct pm_port *pm_alert_port_of(const struct pm_db *db, const struct pm_node *node);

/* The port's active alerts, with PM_ALERT_SILENT if it stands for its node. */
pm_set pm_alerts_at(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port);

/* The rate that one of PM_BER_ALERTS is about; negative if unknown. */
double pm_alert_rate(const struct pm_db *db, const struct pm_port *port, uint32_t alert);

#endif
