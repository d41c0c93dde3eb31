/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which nodes and ports are shown, and what the topology says about a link. */
#ifndef OSMPERFMGR_FABRIC_LINKS_H
#define OSMPERFMGR_FABRIC_LINKS_H

#include "osmperfmgr/db/db.h"

/* "ca", "switch" or "router"; NULL if unknown. */
const char *pm_node_type_name(uint8_t type);

/* False for a peer that is not polled, and for an absent node under perfmgr_rm_nodes. */
bool pm_node_listed(const struct pm_db *db, const struct pm_node *node);

/* True for a SHARP aggregation node. It is part of its switch: no host, and its link no cable. */
bool pm_node_is_internal(const struct pm_db *db, const struct pm_node *node);

/* An adapter or a router, and no part of a switch. */
bool pm_node_is_adapter(const struct pm_db *db, const struct pm_node *node);

/* As pm_node_is_internal(), where only the name is known, as in a plan. */
bool pm_name_is_internal(const char *name);

/* True for a port that has been read, or that is cabled and should have been. */
static inline bool pm_port_listed(const struct pm_port *port)
{
	return port->flags & (PM_PORT_SOURCES | PM_PORT_LINKED);
}

bool pm_port_degraded(const struct pm_db *db, const struct pm_port *port);

/*
 * True for exactly one end of each cable, a switch's if there is one. A cable that is down keeps
 * its end until that port is cabled elsewhere.
 */
bool pm_port_leads_cable(const struct pm_db *db, const struct pm_node *node,
			 const struct pm_port *port);

/* True at either end of the link to such a node. That is no cable, and never alerts. */
bool pm_link_to_internal_node(const struct pm_db *db, const struct pm_node *node,
			      const struct pm_port *port);

/* "chosen" is from pm_choose(). True for an end of a chosen cable, or a port named itself. */
bool pm_is_chosen_end(const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port, const uint8_t *chosen);

/* True for a switch that has left, and has been neither forgotten nor replaced. */
bool pm_switch_lost(const struct pm_db *db, const struct pm_node *node);

/* True if the port is on a lost switch, or its last cable led to one. */
bool pm_port_lost(const struct pm_db *db, const struct pm_node *node, const struct pm_port *port);

#endif
