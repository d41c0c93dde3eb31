/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* module_alarm and switch_alarm: figures that are outside the device's own limits. */
#ifndef PLUGIN_CORE_HEALTH_ALARMS_H
#define PLUGIN_CORE_HEALTH_ALARMS_H

#include "osmperfmgr/db/db.h"

/* The port that stands for a switch in its alarm. */
struct pm_port *pm_switch_alarm_port(const struct pm_db *db, const struct pm_node *node);

/* Those of PM_ALARMS that are to be active at this port. */
pm_set pm_alarms_due(const struct pm_db *db, const struct pm_node *node,
		     const struct pm_port *port);

void pm_describe_alarm(char *text, size_t size, const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port, uint32_t alert);

#endif
