/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which switches are leaves, and how far above those the others are. Only cluster.c calls this. */
#ifndef PLUGIN_CORE_FABRIC_TIERS_H
#define PLUGIN_CORE_FABRIC_TIERS_H

#include "osmperfmgr/fabric/cluster.h"

/* False if memory is short. */
bool pm_find_tiers(const struct pm_db *db, struct pm_place *places);

#endif
