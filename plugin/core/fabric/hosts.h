/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Groups adapters into hosts by their names, and finds the rails. Only cluster.c calls these. */
#ifndef PLUGIN_CORE_FABRIC_HOSTS_H
#define PLUGIN_CORE_FABRIC_HOSTS_H

#include "osmperfmgr/fabric/cluster.h"

/* More adapters than this with one host name are a default that nobody has changed. */
#define MOST_ADAPTERS 32

/* Fills in all of each place but its tier. False if memory is short. */
bool pm_find_hosts(const struct pm_db *db, struct pm_place *places);

/* The device name of the rail that the adapter is cabled to, or NULL if that is no rail. */
const char *pm_rail_under(const struct pm_db *db, const struct pm_place *places,
			  const struct pm_node *node);

#endif
