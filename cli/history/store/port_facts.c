/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "port_facts.h"

#include <math.h>

#include "loads.h"
#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/signal/phy_table.h"
#include "osmperfmgr/signal/residual.h"

/* To 3%. */
#define BER_FRACTION_BITS 4

#define NODE_FLAGS (PM_NODE_ABSENT | PM_NODE_IGNORED | PM_NODE_ALERT)
#define PORT_FLAGS (PM_PORT_SOURCES | PM_PORT_LINKED)

/* FACT_LANES has the worst lane plus 1, and two flags. */
#define LANE_MASK 0x0f
#define LOPSIDED 0x10
#define BER_LOWER_BOUND 0x20

/* What 0 degrees and 0 dBm are stored as. Any figure then gives a fact above 0. */
#define HEAT_ZERO 400
#define LOSS_ZERO 4000

static uint64_t node_fact(const struct pm_node *node)
{
	return node->type | (uint64_t)(node->flags & NODE_FLAGS) << 8 |
	       (uint64_t)node->capabilities << 16 | (uint64_t)node->tick << 24;
}

void node_from_facts(struct pm_node *node, const struct facts *facts, uint32_t slot)
{
	uint64_t fact = fact_of(facts, FACT_NODE, slot);

	node->type = fact & 0x0f;
	node->flags = fact >> 8 & NODE_FLAGS;
	node->capabilities = (uint8_t)(fact >> 16);
	node->tick = fact >> 24 & (PM_BIT(PM_TICK_BITS) - 1);
	node->left_s = (uint32_t)fact_of(facts, FACT_LEFT_S, slot);
	node->reset_s = (uint32_t)fact_of(facts, FACT_RESET_S, slot);
}

static uint64_t link_fact(const struct pm_link *link)
{
	return link->state | (uint64_t)link->lanes << 8 | (uint64_t)link->speed << 16 |
	       (uint64_t)link->widths << 24 | (uint64_t)link->speeds << 32;
}

struct pm_link link_of_fact(uint64_t fact)
{
	return (struct pm_link){ .state = (uint8_t)fact,
				 .lanes = (uint8_t)(fact >> 8),
				 .speed = (uint8_t)(fact >> 16),
				 .widths = (uint8_t)(fact >> 24),
				 .speeds = (uint16_t)(fact >> 32) };
}

static uint64_t ber_fact(double ber)
{
	return ber < 0 ? 0 : 1 + level_of(ber, BER_FRACTION_BITS);
}

static void ber_to_facts(struct facts *facts, uint32_t slot, struct pm_ber ber)
{
	fact_set(facts, FACT_BER, slot, ber_fact(ber.raw));
	fact_set(facts, FACT_LANES, slot,
		 (uint64_t)(ber.worst_lane + 1) | (ber.lopsided ? LOPSIDED : 0) |
			 (ber.lower_bound ? BER_LOWER_BOUND : 0));
}

double ber_of_fact(uint64_t fact)
{
	return fact ? rate_of_level((uint16_t)(fact - 1), BER_FRACTION_BITS) : -1;
}

bool ber_is_lower_bound(const struct facts *facts, uint32_t slot)
{
	return fact_of(facts, FACT_LANES, slot) & BER_LOWER_BOUND;
}

static bool ber_from_facts(struct pm_db *db, const struct pm_port *port, const struct facts *facts,
			   uint32_t slot)
{
	uint64_t lanes = fact_of(facts, FACT_LANES, slot);
	struct pm_ber ber = PM_UNKNOWN_BER;

	ber.raw = ber_of_fact(fact_of(facts, FACT_BER, slot));
	ber.worst_lane = (int8_t)((lanes & LANE_MASK) - 1);
	ber.lopsided = lanes & LOPSIDED;
	ber.lower_bound = ber_is_lower_bound(facts, slot);
	return ber.raw < 0 || pm_port_set_ber(db, port, ber);
}

static uint64_t loss_fact(int16_t power)
{
	return power == PM_NO_FIGURE ? 0 : (uint64_t)(LOSS_ZERO - power / 10.0 + 0.5);
}

/* In whole degrees and tenths of a dB, so that a steady module seldom changes. */
static void module_to_facts(struct facts *facts, uint32_t slot, const struct pm_port_view *view)
{
	const struct pm_phy *phy = pm_port_phy(view->db, view->node, view->port);
	uint32_t lanes = phy ? pm_module_lanes(view->db, view->port) : 0;
	bool has_heat = phy && phy->module.heat.now != PM_NO_FIGURE;

	fact_set(facts, FACT_MODULE_HEAT, slot,
		 has_heat ? (uint64_t)(HEAT_ZERO + phy->module.heat.now / 100.0 + 0.5) : 0);
	fact_set(facts, FACT_RX_LOSS, slot,
		 phy ? loss_fact(pm_weakest_lane(&phy->module.rx, lanes)) : 0);
	fact_set(facts, FACT_TX_LOSS, slot,
		 phy ? loss_fact(pm_weakest_lane(&phy->module.tx, lanes)) : 0);
}

double celsius_of_fact(uint64_t fact)
{
	return fact ? (double)fact - HEAT_ZERO : NAN;
}

double dbm_of_fact(uint64_t fact)
{
	return fact ? (LOSS_ZERO - (double)fact) / 10 : NAN;
}

/* The silenced alerts of a port, or of its node, which are stored with the node's first port. */
static pm_set silences_of(const struct pm_port_view *view, bool of_node)
{
	pm_set alerts = 0;

	PM_FOR_EACH_SILENCE(record, view->db, view->node)
		if (record->of_node == of_node &&
		    view->number == (of_node ? view->node->first_number : record->number) &&
		    pm_silence_holds(record, (int64_t)view->db->stat[PM_STAT_TAKEN_MS]))
			alerts |= pm_silence_alerts(record);
	return alerts;
}

static bool restore_silences(struct pm_db *db, struct pm_silence_record record, pm_set alerts)
{
	bool stored = true;

	record.alert = PM_EVERY_ALERT;
	if (!~alerts)
		return pm_side_append(&db->silences, &record, sizeof(record));
	PM_FOR_EACH_BIT(alert, alerts) {
		record.alert = (uint8_t)alert;
		stored &= pm_side_append(&db->silences, &record, sizeof(record));
	}
	return stored;
}

void port_to_facts(struct facts *facts, const uint32_t *slot_of, const struct pm_port_view *view)
{
	const struct pm_db *db = view->db;
	const struct pm_node *node = view->node;
	const struct pm_port *port = view->port, *peer = pm_port_peer(db, port);
	uint32_t slot = slot_of[port - db->ports];

	fact_set(facts, FACT_PRESENT, slot, true);
	fact_set(facts, FACT_NODE, slot, node_fact(node));
	fact_set(facts, FACT_LEFT_S, slot, node->flags & PM_NODE_ABSENT ? node->left_s : 0);
	fact_set(facts, FACT_PEER, slot, peer ? slot_of[peer - db->ports] + 1 : 0);
	fact_set(facts, FACT_LINK, slot, link_fact(&port->link));
	fact_set(facts, FACT_LID, slot, port->lid);
	fact_set(facts, FACT_PORT_GUID, slot, pm_port_guid(node, port) ^ node->guid);
	fact_set(facts, FACT_FLAGS, slot, port->flags & PORT_FLAGS);
	fact_set(facts, FACT_STALE, slot, view->stale ? (uint64_t)port->read_ms + 1 : 0);
	fact_set(facts, FACT_ALERTS, slot, view->alerts);
	fact_set(facts, FACT_IN_SWITCH_ERRORS, slot,
		 pm_cells_get(port->cells, PM_CELL_SWITCH_ERRORS, 0));
	fact_set(facts, FACT_PORT_SILENCES, slot, silences_of(view, false));
	fact_set(facts, FACT_NODE_SILENCES, slot, silences_of(view, true));
	fact_set(facts, FACT_DOWN_S, slot, pm_port_when(port, PM_CELL_DOWN, 0));
	ber_to_facts(facts, slot, pm_port_ber(db, port));
	module_to_facts(facts, slot, view);
	fact_set(facts, FACT_EFFECTIVE_BER, slot, ber_fact(pm_port_effective_ber(port)));
}

void port_facts_redate(struct facts *facts, uint32_t slot, int64_t seconds)
{
	static const struct {
		uint32_t fact, per_second;
	} times[] = { { FACT_LEFT_S, 1 },
		      { FACT_DOWN_S, 1 },
		      { FACT_RESET_S, 1 },
		      { FACT_STALE, 1000 },
		      { FACT_CLEARED_MS, 2000 } };

	for (size_t i = 0; seconds && i < PM_ARRAY_SIZE(times); i++) {
		uint64_t time = fact_of(facts, times[i].fact, slot);

		/* 0 and 1 stand for never. */
		if (time > 1)
			fact_set(facts, times[i].fact, slot,
				 time + (uint64_t)seconds * times[i].per_second);
	}
}

/* Stored as carried counts, since a large baseline would look like a full hardware counter. */
static bool totals_from_facts(struct pm_port *port, const struct facts *facts, uint32_t slot)
{
	uint64_t cleared = fact_of(facts, FACT_CLEARED_MS, slot);
	bool stored = pm_cells_set(&port->cells, PM_CELL_LOWER_BOUND, 0,
				   fact_of(facts, FACT_LOWER_BOUNDS, slot));

	PM_FOR_EACH_BIT(id, PM_ERROR_SET)
		stored &= pm_cells_set(&port->cells, PM_CELL_CARRIED, (uint8_t)id,
				       fact_of(facts, FACT_TOTAL + id, slot));
	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		stored &= pm_cells_set(&port->cells, PM_CELL_DETAIL,
				       (uint8_t)(id - PM_RCV_LOCAL_PHYSICAL),
				       fact_of(facts, FACT_TOTAL + id, slot));
	pm_last_clear_set(
		port, (struct pm_last_clear){ cleared >> 1, (int64_t)(cleared >> 1), cleared & 1 });
	return stored;
}

bool port_from_facts(struct pm_db *db, const struct pm_node *node, struct pm_port *port,
		     const struct facts *facts, uint32_t slot)
{
	uint64_t stale = fact_of(facts, FACT_STALE, slot), read_ms = db->stat[PM_STAT_SWEEP_END_MS];
	uint32_t down_s = (uint32_t)fact_of(facts, FACT_DOWN_S, slot);
	const struct pm_silence_record of_node = { .row.guid = node->guid, .of_node = true };
	const struct pm_silence_record of_port = { .row.guid = node->guid,
						   .number = pm_port_number(db, node, port) };

	port->link = link_of_fact(fact_of(facts, FACT_LINK, slot));
	port->lid = (uint16_t)fact_of(facts, FACT_LID, slot);
	port->flags = fact_of(facts, FACT_FLAGS, slot) & PORT_FLAGS;
	port->flags |= stale ? PM_PORT_MISSED : 0;
	port->read_ms = (int64_t)(stale ? PM_MIN(stale - 1, read_ms) : read_ms);
	pm_port_set_guid(node, port, node->guid ^ fact_of(facts, FACT_PORT_GUID, slot));
	pm_port_stamp(port, PM_CELL_DOWN, 0, down_s != 0, down_s * INT64_C(1000));
	return restore_silences(db, of_port, fact_of(facts, FACT_PORT_SILENCES, slot)) &&
	       restore_silences(db, of_node, fact_of(facts, FACT_NODE_SILENCES, slot)) &&
	       pm_cells_set(&port->cells, PM_CELL_ALERTS, PM_ALERTS_ACTIVE,
			    fact_of(facts, FACT_ALERTS, slot)) &&
	       pm_cells_set(&port->cells, PM_CELL_SWITCH_ERRORS, 0,
			    fact_of(facts, FACT_IN_SWITCH_ERRORS, slot)) &&
	       pm_port_set_effective_ber(port,
					 ber_of_fact(fact_of(facts, FACT_EFFECTIVE_BER, slot))) &&
	       totals_from_facts(port, facts, slot) && ber_from_facts(db, port, facts, slot);
}
