/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/stall.h"

/* Readings are timed at our end. Far more than all of the time says that the tick is another. */
#define STALL_SLACK 1.25

double pm_tick_seconds(const struct pm_node *node, const struct pm_port *port)
{
	uint32_t lanes = node->tick & PM_TICK_WHOLE_PORT ? 1 : port->link.lanes;
	uint32_t bytes = (node->tick & PM_TICK_BYTES) * lanes;
	double capacity = bytes ? pm_link_data_rate(&port->link) : 0;

	return capacity > 0 ? bytes / capacity : -1;
}

double pm_port_stall(const struct pm_node *node, const struct pm_port *port, double wait_ticks)
{
	double seconds = pm_tick_seconds(node, port);

	if (seconds < 0 || wait_ticks < 0 || wait_ticks * seconds > STALL_SLACK)
		return -1;
	return PM_MIN(wait_ticks * seconds, 1);
}
