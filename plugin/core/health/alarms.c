/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "alarms.h"

#include "osmperfmgr/health/port_alerts.h"
#include "osmperfmgr/signal/phy_table.h"

/* An alarm lasts until its figure is this far inside, so one near a limit is raised only once. */
#define HEAT_MARGIN 200
#define POWER_MARGIN 50

/* Prefers a cable to another switch, so that no host is blamed for the alarm. */
struct pm_port *pm_switch_alarm_port(const struct pm_db *db, const struct pm_node *node)
{
	struct pm_port *anchor = pm_port_with_alert(db, node, PM_ALERT_SWITCH_ALARM);

	PM_FOR_EACH_PORT(port, db, node)
		if (!anchor && port->flags & PM_PORT_LINKED &&
		    db->nodes[port->peer].type == PM_NODE_SWITCH)
			anchor = port;
	return anchor ? anchor : pm_alert_port_of(db, node);
}

static bool is_alarming(const struct pm_phy *phy, uint32_t lanes, bool active)
{
	if (!phy)
		return false;

	const struct pm_module *module = &phy->module;

	return phy->bad_fans ||
	       pm_outside_limits(module->heat.now, module->heat.limits, active ? HEAT_MARGIN : 0) ||
	       pm_lane_outside(&module->rx, lanes, active ? POWER_MARGIN : 0) >= 0 ||
	       pm_lane_outside(&module->tx, lanes, active ? POWER_MARGIN : 0) >= 0;
}

pm_set pm_alarms_due(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port)
{
	const pm_set of_module = PM_BIT(PM_ALERT_MODULE_ALARM),
		     of_switch = PM_BIT(PM_ALERT_SWITCH_ALARM);
	pm_set before = pm_port_alerts(port), due = 0;

	if (node->flags & PM_NODE_ABSENT)
		return 0;
	if (pm_port_far_end(db, port) &&
	    is_alarming(pm_port_phy(db, node, port), pm_module_lanes(db, port), before & of_module))
		due |= of_module;
	if (node->type == PM_NODE_SWITCH &&
	    is_alarming(pm_phy_find(db, node->guid, PM_WHOLE_SWITCH), 0, before & of_switch) &&
	    port == pm_switch_alarm_port(db, node))
		due |= of_switch;
	return due;
}

static void describe_figure(char *text, size_t size, int16_t figure, struct pm_limits limits,
			    const char *unit, int32_t margin)
{
	bool high =
		pm_outside_limits(figure, (struct pm_limits){ PM_NO_FIGURE, limits.high }, margin);

	pm_append(text, size, "%.1f %s, with %s limit of %.1f", pm_figure_value(figure), unit,
		  high ? "an upper" : "a lower",
		  high ? pm_figure_value(limits.high) : pm_figure_value(limits.low));
}

static void describe_light(char *text, size_t size, const struct pm_light *light, uint32_t lanes,
			   const char *verb)
{
	int32_t lane = pm_lane_outside(light, lanes, 0);

	if (lane < 0)
		lane = pm_lane_outside(light, lanes, POWER_MARGIN);
	if (lane < 0)
		return;
	pm_append(text, size, "%slane %d %s ", *text ? "; " : "", lane, verb);
	describe_figure(text, size, light->lane[lane], light->limits, "dBm", POWER_MARGIN);
}

void pm_describe_alarm(char *text, size_t size, const struct pm_db *db, const struct pm_node *node,
		       const struct pm_port *port, uint32_t alert)
{
	bool of_switch = alert == PM_ALERT_SWITCH_ALARM;
	const struct pm_phy *phy = of_switch ? pm_phy_find(db, node->guid, PM_WHOLE_SWITCH) :
					       pm_port_phy(db, node, port);
	const struct pm_module *module = phy ? &phy->module : NULL;

	if (module && pm_outside_limits(module->heat.now, module->heat.limits, HEAT_MARGIN))
		describe_figure(text, size, module->heat.now, module->heat.limits, "C",
				HEAT_MARGIN);
	if (module && !of_switch) {
		describe_light(text, size, &module->rx, pm_module_lanes(db, port), "receives");
		describe_light(text, size, &module->tx, pm_module_lanes(db, port), "sends");
	}
	if (phy && phy->bad_fans)
		pm_append(text, size, "%s%u of its fans out of range", *text ? "; " : "",
			  pm_set_count(phy->bad_fans));
	if (!*text)
		pm_append(text, size, "nothing is known to be outside its limits now");
}
