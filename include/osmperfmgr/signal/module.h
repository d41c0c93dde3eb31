/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A module's figures against its own limits. */
#ifndef OSMPERFMGR_SIGNAL_MODULE_H
#define OSMPERFMGR_SIGNAL_MODULE_H

#include "osmperfmgr/db/db.h"
#include "osmperfmgr/ib/registers.h"

/* The lanes that the port's cable should use, even while its link is narrower or down. */
uint32_t pm_module_lanes(const struct pm_db *db, const struct pm_port *port);

/* pm_decode_module(), which uses the map only if the port's lanes are in doubt. */
bool pm_port_module(struct pm_module *module, const struct pm_db *db, const struct pm_port *port,
		    const struct pm_register_reply *reply, uint16_t lane_map);

/* With a margin, a figure that near a limit counts too. What is unknown never does. */
bool pm_outside_limits(int16_t figure, struct pm_limits limits, int32_t margin);

/* The first of so many lanes that is outside, or -1. */
int32_t pm_lane_outside(const struct pm_light *light, uint32_t lanes, int32_t margin);

/* In degrees or dBm; NAN if unknown. */
double pm_figure_value(int16_t figure);

#endif
