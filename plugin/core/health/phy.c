/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/phy.h"

#include <stdio.h>
#include <string.h>

#include "alarms.h"
#include "cable_warnings.h"

/* One lost reply must not end an alarm. */
#define MOST_MISSES 2

/* A link is down if no lane is brighter than this, whatever the topology still says. */
#define DARK (-2500)

enum pm_outcome pm_why_not_ask(const struct pm_node *node, const struct pm_port *port)
{
	if (node->flags & PM_NODE_ABSENT || node->unanswered_tries || !port->lid ||
	    (node->type != PM_NODE_SWITCH && port->link.state != PM_LINK_ACTIVE))
		return PM_UNREACHABLE;
	return node->nvidia ? PM_NOT_ASKED : PM_NOT_NVIDIA;
}

/* The port at whose address this end of a cable, or the switch, is read; or NULL. */
static const struct pm_port *address_of(const struct pm_db *db, const struct pm_node *node,
					uint8_t number)
{
	const struct pm_port *port =
		number ? pm_node_port(db, node, number) : &db->ports[node->ports];

	if (!port || node->flags & PM_NODE_IGNORED || pm_why_not_ask(node, port))
		return NULL;
	if (number == PM_WHOLE_SWITCH)
		return node->type == PM_NODE_SWITCH ? port : NULL;
	return pm_port_far_end(db, port) && !pm_link_to_internal_node(db, node, port) ? port : NULL;
}

bool pm_phy_add_rows(struct pm_db *db)
{
	struct pm_side_table missing = { 0 };
	bool done = true;

	PM_FOR_EACH_NODE(node, db) {
		for (uint32_t number = 0; done && node->nvidia && number <= node->last_number;
		     number++) {
			if (!address_of(db, node, (uint8_t)number) ||
			    pm_phy_find(db, node->guid, (uint8_t)number))
				continue;

			struct pm_phy phy = pm_phy_blank(node->guid, (uint8_t)number);

			done = pm_side_append(&missing, &phy, sizeof(phy));
		}
	}
	done = done && pm_phy_merge(db, &missing);
	pm_side_free(&missing);
	return done;
}

static void drop_figures(struct pm_phy *phy)
{
	pm_module_drop_figures(&phy->module);
	phy->bad_fans = 0;
}

const struct pm_port *pm_phy_address(const struct pm_db *db, const struct pm_node *node,
				     struct pm_phy *phy)
{
	const struct pm_port *port = address_of(db, node, phy->number);

	if (port)
		return port;
	drop_figures(phy);
	/* It may come back with its ports split. */
	phy->lane_map = 0;
	return NULL;
}

pm_set pm_phy_due_pages(struct pm_phy *phy, int64_t asked_until_ms)
{
	if (!phy->has_changed && phy->row.when_s * INT64_C(1000) > asked_until_ms)
		return 0;
	/* It stays due until its answer is booked. */
	if (phy->has_changed)
		phy->row.when_s = 0;
	phy->has_changed = false;
	if (phy->number == PM_WHOLE_SWITCH)
		return PM_BIT(PM_PAGE_HEAT) | PM_BIT(PM_PAGE_FANS);
	return PM_BIT(PM_PAGE_MODULE) | (phy->has_dropped ? PM_BIT(PM_PAGE_DOWN) : 0) |
	       (phy->lane_map ? 0 : PM_BIT(PM_PAGE_LANES));
}

static void drop_power(struct pm_module *module)
{
	struct pm_heat heat = module->heat;

	pm_module_drop_figures(module);
	module->heat = heat;
}

static void note_change(struct pm_phy *phy, enum pm_event_type type)
{
	if (!phy)
		return;
	phy->has_changed = true;
	phy->has_dropped |= type != PM_EVENT_LINK_UP;
	if (type != PM_EVENT_LINK_DOWN)
		return;
	phy->down = (struct pm_last_down){ 0 };
	drop_power(&phy->module);
}

bool pm_phy_follow(struct pm_db *db, const struct pm_event *event)
{
	bool flapped = event->type == PM_EVENT_READING && event->reading.report_growth &&
		       event->reading.growth->counters & PM_BIT(PM_LINK_DOWNED);

	if (!flapped && event->type != PM_EVENT_LINK_DOWN && event->type != PM_EVENT_LINK_UP)
		return false;

	const struct pm_node *node = pm_db_find(db, event->guid);
	const struct pm_port *port = pm_node_port(db, node, event->number);
	const struct pm_port *far = pm_port_far_end(db, port);

	note_change(pm_port_phy(db, node, port), event->type);
	if (far)
		note_change(pm_port_phy(db, &db->nodes[port->peer], far), event->type);
	return true;
}

static void tell(const struct pm_event_context *context, const struct pm_node *node,
		 const struct pm_port *port, enum pm_event_type type, const char *text)
{
	pm_emit(context->observer, context->db, node, port,
		&(struct pm_event){ .type = type, .time = context->now, .text = text });
}

/* A cable whose ends are part of it has one serial number, and so one event. */
static void tell_replaced(const struct pm_event_context *context, const struct pm_node *node,
			  const struct pm_port *port, const char *old, const struct pm_module *new)
{
	const struct pm_db *db = context->db;
	const struct pm_port *far = pm_port_far_end(db, port);
	struct pm_phy *other = far ? pm_port_phy(db, &db->nodes[port->peer], far) : NULL;
	char text[128];

	snprintf(text, sizeof(text), "serial %s is now %s (%s %s)", old, new->serial, new->vendor,
		 new->part);
	if (other && !strcmp(other->module.serial, old))
		*other->module.serial = '\0';
	tell(context, node, port, PM_EVENT_CABLE_REPLACED, text);
}

static bool is_dark(const struct pm_light *light, uint32_t lanes)
{
	for (uint32_t lane = 0; lane < lanes; lane++)
		if (light->lane[lane] > DARK)
			return false;
	return *light->lane != PM_NO_FIGURE;
}

static void take_module(const struct pm_event_context *context, const struct pm_node *node,
			const struct pm_port *port, struct pm_phy *phy, struct pm_module module)
{
	struct pm_module *known = &phy->module;
	uint32_t lanes = pm_module_lanes(context->db, port);

	if (module.type == PM_UNPLUGGED) {
		known->type = PM_UNPLUGGED;
		drop_figures(phy);
		return;
	}
	if (!*module.serial)
		memcpy(module.serial, known->serial, sizeof(module.serial));
	if (*known->serial && strcmp(known->serial, module.serial) != 0)
		tell_replaced(context, node, port, known->serial, &module);
	*known = module;
	/* Whoever turns a host off turns its light off too. */
	if (port->link.state <= PM_LINK_DOWN || phy->has_changed || is_dark(&module.rx, lanes) ||
	    is_dark(&module.tx, lanes))
		drop_power(known);
}

/* A link that flaps for one reason tells it once. */
static void take_reason(const struct pm_event_context *context, const struct pm_node *node,
			const struct pm_port *port, struct pm_phy *phy, struct pm_last_down down)
{
	bool is_new = down.reason != phy->down.reason || down.side != phy->down.side;

	phy->down = down;
	if (is_new && down.reason)
		tell(context, node, port, PM_EVENT_DOWN_REASON, pm_last_down_text(down).text);
}

/* Whether asking again would tell no more. */
static bool is_final(const struct pm_register_reply *reply)
{
	return reply->outcome && reply->outcome != PM_BUSY && reply->outcome != PM_IGNORED;
}

static bool book_port(const struct pm_event_context *context, const struct pm_node *node,
		      struct pm_phy *phy, const struct pm_register_reply *pages)
{
	const struct pm_port *port = pm_node_port(context->db, node, phy->number);
	struct pm_last_down down;
	struct pm_module module;

	if (pm_decode_down(&down, &pages[PM_PAGE_DOWN]))
		take_reason(context, node, port, phy, down);
	if (is_final(&pages[PM_PAGE_DOWN]) && !phy->has_changed)
		phy->has_dropped = false;
	if (is_final(&pages[PM_PAGE_LANES]))
		phy->lane_map = pm_decode_lanes(&pages[PM_PAGE_LANES]);
	if (!pm_port_module(&module, context->db, port, &pages[PM_PAGE_MODULE],
			    phy->lane_map ? phy->lane_map : PM_NO_LANES))
		return false;
	take_module(context, node, port, phy, module);
	return true;
}

/* Firmware may serve one of the two and not the other. */
static bool book_switch(struct pm_phy *phy, const struct pm_register_reply *pages)
{
	struct pm_heat heat;
	uint16_t fans;
	bool has_heat = pm_decode_heat(&heat, &pages[PM_PAGE_HEAT]);
	bool has_fans = pm_decode_fans(&fans, &pages[PM_PAGE_FANS]);
	bool gives_up = phy->misses == MOST_MISSES;

	if (has_heat || gives_up)
		phy->module.heat = heat;
	if (has_fans || gives_up)
		phy->bad_fans = fans;
	return has_heat && has_fans;
}

void pm_phy_book(struct pm_db *db, const struct pm_node *node, struct pm_phy *phy,
		 const struct pm_register_reply *pages, struct pm_time now,
		 const struct pm_observer *observer)
{
	const struct pm_event_context context = { db, now, observer };
	bool of_switch = phy->number == PM_WHOLE_SWITCH;
	bool told = of_switch ? book_switch(phy, pages) : book_port(&context, node, phy, pages);

	if (!told && !of_switch && phy->misses == MOST_MISSES)
		drop_figures(phy);
	phy->misses = told ? 0 : PM_MIN(phy->misses + 1, MOST_MISSES);
	phy->row.when_s = (uint32_t)(now.wall_ms / 1000);
}

void pm_phy_review(struct pm_db *db, const struct pm_config *config, const struct pm_phy *phy,
		   struct pm_time now, const struct pm_observer *observer)
{
	const struct pm_review review = { .context = { db, now, observer }, .config = config };
	const struct pm_node *node = pm_db_find(db, phy->row.guid);
	struct pm_port *port = phy->number == PM_WHOLE_SWITCH ? pm_switch_alarm_port(db, node) :
								pm_node_port(db, node, phy->number);

	if (!port)
		return;

	pm_set others = pm_port_alerts(port) & ~PM_ALARMS;
	pm_set due =
		pm_keep_one_warning(&review, node, port, others | pm_alarms_due(db, node, port));

	pm_set_alerts(&review.context, node, port, others | (due & PM_ALARMS));
}
