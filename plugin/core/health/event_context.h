/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The one way in which a port's alerts change. */
#ifndef PLUGIN_CORE_HEALTH_EVENT_CONTEXT_H
#define PLUGIN_CORE_HEALTH_EVENT_CONTEXT_H

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/health/events.h"
#include "osmperfmgr/health/view.h"

/* Where and when something is decided, and who hears of it. */
struct pm_event_context {
	struct pm_db *db;
	struct pm_time now;
	const struct pm_observer *observer;
};

void pm_emit_at(const struct pm_event_context *context, const struct pm_node *node,
		const struct pm_port *port, enum pm_event_type type);

/* Notes since when an alert has been active, or that it no longer is, and tells of it. */
void pm_emit_alert(const struct pm_event_context *context, const struct pm_node *node,
		   struct pm_port *port, uint32_t alert, bool raised);

void pm_set_alerts(const struct pm_event_context *context, const struct pm_node *node,
		   struct pm_port *port, pm_set active);

#endif
