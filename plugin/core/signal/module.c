/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/signal/module.h"

#include <math.h>

uint32_t pm_module_lanes(const struct pm_db *db, const struct pm_port *port)
{
	const struct pm_port *far = pm_port_far_end(db, port);
	uint32_t lanes = pm_link_best(&port->link, far ? &far->link : &port->link).lanes;

	return lanes && lanes < PM_MODULE_LANES ? lanes : PM_MODULE_LANES;
}

bool pm_port_module(struct pm_module *module, const struct pm_db *db, const struct pm_port *port,
		    const struct pm_register_reply *reply, uint16_t lane_map)
{
	bool in_doubt = pm_lanes_in_doubt(reply, pm_module_lanes(db, port),
					  port->link.state > PM_LINK_DOWN);

	return pm_decode_module(module, reply, in_doubt ? lane_map : PM_FIRST_LANES);
}

bool pm_outside_limits(int16_t figure, struct pm_limits limits, int32_t margin)
{
	return figure != PM_NO_FIGURE &&
	       ((limits.low != PM_NO_FIGURE && figure < limits.low + margin) ||
		(limits.high != PM_NO_FIGURE && figure > limits.high - margin));
}

int32_t pm_lane_outside(const struct pm_light *light, uint32_t lanes, int32_t margin)
{
	for (uint32_t lane = 0; lane < lanes; lane++)
		if (pm_outside_limits(light->lane[lane], light->limits, margin))
			return (int32_t)lane;
	return -1;
}

double pm_figure_value(int16_t figure)
{
	return figure == PM_NO_FIGURE ? NAN : figure / 100.0;
}
