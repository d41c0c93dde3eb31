/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Alerts and ports as the log and "osmperf check" word them. */
#ifndef OSMPERFMGR_HEALTH_ALERT_TEXT_H
#define OSMPERFMGR_HEALTH_ALERT_TEXT_H

#include "osmperfmgr/health/alerts.h"

#define PM_LOG_LINE_SIZE 1280

/* One line that names both ends of the cable, with no newline. */
void pm_alert_describe(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
		       const struct pm_port_view *view, uint32_t alert);

struct pm_cable_text {
	char text[768];
};

/* A port and its present or last peer, as the built-in PerfMgr's log names them. */
struct pm_cable_text pm_cable_text(const struct pm_db *db, const struct pm_node *node,
				   const struct pm_port *port, bool with_peer);

#endif
