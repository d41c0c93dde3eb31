/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Recent errors, and the alerts that follow from them. */
#ifndef OSMPERFMGR_HEALTH_ALERTS_H
#define OSMPERFMGR_HEALTH_ALERTS_H

#include "osmperfmgr/config/config.h"
#include "osmperfmgr/db/view.h"
#include "osmperfmgr/health/events.h"

/*
 * A counter's id is also the alert for its threshold, and PM_LINK_DOWNED's is the flap alert. Flaps
 * and degraded links belong to the end that leads the cable. These numbers are in state files.
 */
enum pm_alert { PM_ALERT_DEGRADED = 30, PM_ALERT_SILENT = 31 };

/* The id in history of the times that the topology showed a link going down. */
#define PM_SEEN_DOWN 255

/* A counter's name, "link_flaps", "degraded_link" or "silent_node". */
const char *pm_alert_name(uint32_t alert);

/* One line that names both ends of the cable, with no newline. */
void pm_alert_describe(char text[PM_LOG_LINE_SIZE], const struct pm_db *db,
		       const struct pm_port_view *view, uint32_t alert);

/* The port's active alerts, as PM_BIT(enum pm_alert). */
uint32_t pm_port_alerts(const struct pm_port *port);

struct pm_cable_text {
	char text[768];
};

/* A port and its present or last peer, as the built-in PerfMgr's log names them. */
struct pm_cable_text pm_cable_text(const struct pm_db *db, const struct pm_node *node,
				   const struct pm_port *port, bool with_peer);

/* The port by which to describe a node's PM_ALERT_SILENT: its first cabled one. */
const struct pm_port *pm_alert_port_of(const struct pm_db *db, const struct pm_node *node);

/* Adds to a port's history. Growth in the same slice of the window shares a cell. */
void pm_recent_add(struct pm_port *port, uint8_t id, uint64_t growth, int64_t wall_ms,
		   uint64_t window_ms);

/* Adds the port's history to recent[], and returns how often it went down. */
uint64_t pm_recent_sum(const struct pm_port *port, uint64_t recent[PM_COUNTERS]);

void pm_recent_expire(struct pm_port *port, int64_t wall_ms, uint64_t window_ms);

/*
 * Ages the history, raises and clears alerts, and logs up to log_lines of the changes. The rest
 * are logged by later calls.
 */
void pm_alerts_review(struct pm_db *db, const struct pm_config *config, int64_t wall_ms,
		      const struct pm_observer *observer);

#endif
