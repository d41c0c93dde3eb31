/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What "vendor_queries always" has read: a row for each end of a cable, and for each switch. */
#ifndef OSMPERFMGR_SIGNAL_PHY_TABLE_H
#define OSMPERFMGR_SIGNAL_PHY_TABLE_H

#include "osmperfmgr/signal/module.h"

/* In place of a port's number. */
#define PM_WHOLE_SWITCH 0

/* Sorted by node and number. */
struct pm_phy {
	struct pm_side_row row;	 /* its time is when it was last asked; 0 if it is due at once */
	struct pm_module module; /* the last one seen, even if it is unplugged now */
	struct pm_last_down down;
	uint16_t bad_fans; /* of a switch, whose temperature is in "module" */
	uint8_t number;
	/* The rest mean something only to the running manager. */
	uint16_t lane_map; /* 0 until the device has been asked */
	uint8_t misses;	   /* readings in a row that told nothing */
	bool has_dropped;  /* and the reason is yet to be read */
	bool has_changed;  /* its link, since it was asked */
};

/* NULL if there is none. Adding rows, and a change of topology, may move it. */
struct pm_phy *pm_phy_find(const struct pm_db *db, uint64_t guid, uint8_t number);

/* The row of a port, or NULL. */
struct pm_phy *pm_port_phy(const struct pm_db *db, const struct pm_node *node,
			   const struct pm_port *port);

/* With nothing known. */
struct pm_phy pm_phy_blank(uint64_t guid, uint8_t number);

/* Adds those of these sorted rows that the DB lacks. False, with none added, if memory is short. */
bool pm_phy_merge(struct pm_db *db, const struct pm_side_table *more);

/* The lowest of so many lanes, or PM_NO_FIGURE. */
int16_t pm_weakest_lane(const struct pm_light *light, uint32_t lanes);

#endif
